"""Encoders of the real sizes with random weights, and generated data, for a host with no network.

Speed does not depend on the weights' values. The data has SNIPS's shape: 7 intents, 39 slot types,
about 9 words and 13 tokens in an utterance, and about 6,600 distinct tokens in 6,400 utterances.
"""

import itertools
import json
import random
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ENCODER_SIZES = {
    "minilm": {"vocab_size": 250_037, "hidden_size": 384, "intermediate_size": 1536},
    "mbert": {"vocab_size": 119_547, "hidden_size": 768, "intermediate_size": 3072},
}
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
SUFFIXES = ["an", "er", "is", "ot", "ul"]
INTENT_COUNT = 7
SLOT_TYPE_COUNT = 39
CARRIER_WORDS_PER_INTENT = 60
VALUE_WORDS_PER_SLOT_TYPE = 250
TRANSLATION_OFFSET = 20_000


def generate_stems() -> Iterator[str]:
    return map("".join, itertools.product(string.ascii_lowercase, repeat=4))


STEMS = list(itertools.islice(generate_stems(), 2 * TRANSLATION_OFFSET))


def write_encoder(name: str, directory: Path) -> None:
    import torch
    import transformers

    torch.manual_seed(1)
    config = transformers.BertConfig(**ENCODER_SIZES[name])
    transformers.BertForMaskedLM(config).save_pretrained(directory)
    tokens = itertools.chain(SPECIAL_TOKENS, (f"##{end}" for end in SUFFIXES), generate_stems())
    vocabulary = itertools.islice(tokens, config.vocab_size)
    (directory / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    transformers.BertTokenizer.from_pretrained(directory).save_pretrained(directory)


def generate_utterance(rng: random.Random) -> dict[str, Any]:
    """Each intent has its own carrier words, and each slot type its own values."""
    intent = rng.randrange(INTENT_COUNT)
    words: list[str] = []
    slots = []
    for _ in range(rng.choice([1, 2, 2, 3, 3, 4])):
        for _ in range(rng.randint(1, 3)):
            stem_index = intent * CARRIER_WORDS_PER_INTENT + rng.randrange(CARRIER_WORDS_PER_INTENT)
            words.append(STEMS[stem_index])
        slot_type = rng.randrange(SLOT_TYPE_COUNT)
        first_stem = INTENT_COUNT * CARRIER_WORDS_PER_INTENT + slot_type * VALUE_WORDS_PER_SLOT_TYPE
        start = len(words)
        for _ in range(rng.randint(1, 2)):
            suffix = rng.choice(SUFFIXES) if rng.random() < 0.5 else ""
            words.append(
                STEMS[first_stem + int(VALUE_WORDS_PER_SLOT_TYPE ** rng.random())] + suffix
            )
        slots.append({"label": f"slot{slot_type}", "start": start, "end": len(words)})
    return {"lang": "en", "words": words, "intent": f"intent{intent}", "slots": slots}


def write_utterances(path: Path, utterance_count: int, seed: int) -> Path:
    rng = random.Random(seed)
    lines = (json.dumps(generate_utterance(rng)) + "\n" for _ in range(utterance_count))
    path.write_text("".join(lines))
    return path


def write_lexicon(path: Path) -> Path:
    """Maps each stem that the utterances use to one that they never use."""
    pairs = zip(STEMS[:TRANSLATION_OFFSET], STEMS[TRANSLATION_OFFSET:], strict=True)
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    return path
