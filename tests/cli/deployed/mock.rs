//! A mock assistant whose behavior can change between runs, and a test set for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub type Behavior = fn(&str) -> Value;

struct State {
    behavior: Behavior,
    /// Requests beyond this count get status 503.
    request_limit: usize,
    /// After this many requests, one connection is dropped and the behavior is replaced.
    restart: Option<(usize, Behavior)>,
    texts: Vec<String>,
}

impl State {
    fn new(behavior: Behavior) -> Self {
        Self { behavior, request_limit: usize::MAX, restart: None, texts: Vec::new() }
    }
}

pub struct MockAssistant {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl MockAssistant {
    pub fn start(behavior: Behavior) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::new(behavior)));
        let server_state = state.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                reader.by_ref().lines().map_while(Result::ok).find(String::is_empty);
                let mut values = serde_json::Deserializer::from_reader(reader).into_iter::<Value>();
                let request = values.next().unwrap().unwrap();
                let text = request["text"].as_str().unwrap();
                let mut state = server_state.lock().unwrap();
                let request_count = state.texts.len();
                if let Some((_, behavior)) =
                    state.restart.take_if(|(count, _)| *count == request_count)
                {
                    state.behavior = behavior;
                    continue;
                }
                let mut status = "503 Service Unavailable";
                if request_count < state.request_limit {
                    status = "200 OK";
                    state.texts.push(text.to_owned());
                }
                let body = (state.behavior)(text);
                let _ = write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}");
            }
        });
        Self { url, state }
    }

    /// Also clears the request log and the request limit.
    pub fn deploy(&self, behavior: Behavior) {
        *self.state.lock().unwrap() = State::new(behavior);
    }

    pub fn set_request_limit(&self, request_limit: usize) {
        self.state.lock().unwrap().request_limit = request_limit;
    }

    pub fn schedule_restart(&self, request_count: usize, behavior: Behavior) {
        self.state.lock().unwrap().restart = Some((request_count, behavior));
    }

    pub fn get_request_count(&self) -> usize {
        self.state.lock().unwrap().texts.len()
    }
}

/// The last word of `text` is its `city`.
pub fn create_reply(text: &str, intent: &str) -> Value {
    let end = text.chars().count();
    let start = end - text.rsplit(' ').next().unwrap().chars().count();
    json!({
        "intent": { "name": intent, "confidence": 0.9 },
        "entities": [{ "entity": "city", "start": start, "end": end }],
    })
}

pub fn answer_robustly(text: &str) -> Value {
    let is_weather = text.contains("rain") || text.contains("lluvia");
    create_reply(text, if is_weather { "weather" } else { "music" })
}

/// Equals `answer_robustly` on clean text, and fails once the keyword is switched.
pub fn answer_english_only(text: &str) -> Value {
    if text.contains("rain") || text.contains("music") {
        answer_robustly(text)
    } else {
        create_reply(text, "nlu_fallback")
    }
}

/// `test.csv` with `pair_count` utterances of each intent, `words.tsv`, and `audit.toml`.
pub fn create_sandbox(pair_count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let rows = (0..pair_count).map(|index| {
        format!("is there rain in [Town{index}](city),weather\nplay some music in [Town{index}](city),music\n")
    });
    sandbox.write("test.csv", format!("text,intent\n{}", rows.collect::<String>()));
    sandbox.write("words.tsv", "rain\tlluvia\nmusic\tmúsica\nin\ten\nplay\ttoca\nthere\tallí\n");
    let experiment =
        "[data]\nlang = 'en'\ntest = 'test.csv'\n[[embed]]\nlang = 'es'\nlexicon = 'words.tsv'\n";
    sandbox.write("audit.toml", experiment);
    sandbox
}

pub fn format_audit_command(assistant: &MockAssistant) -> String {
    format!("audit audit.toml --out run --patience 0 --model {}", assistant.url)
}

pub fn format_attack_command(assistant: &MockAssistant) -> String {
    format!(
        "attack {} test.csv --embed es --lexicon words.tsv --out out.jsonl --patience 0",
        assistant.url
    )
}
