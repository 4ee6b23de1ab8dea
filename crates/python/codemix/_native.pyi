from os import PathLike

from ._caller import Caller

VERSION: str

class Model:
    def __init__(
        self,
        folder: str | PathLike[str],
        precision: str | None,
        device: str,
        threads: int,
        caller: Caller,
    ) -> None: ...
    def label(self, texts: list[str], caller: Caller) -> str: ...

def run(arguments: list[str], caller: Caller) -> str: ...
def main(arguments: list[str]) -> int: ...
