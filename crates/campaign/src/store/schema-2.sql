-- A tagger's votes, the forecasts that are learned while a campaign runs, and the words that an expert
-- tags before the crowd begins. Chances are 17 little-endian floats, for the tags in alphabetical order.

-- Where the tagger is and what it was, as JSON.
ALTER TABLE campaign ADD COLUMN tagger TEXT;
-- How much work there was at the last learning, and how often the crowd was then right.
ALTER TABLE campaign ADD COLUMN learned_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE campaign ADD COLUMN crowd_accuracy REAL;

-- Their record on quiz and checks, as at the end of their last page.
ALTER TABLE standings ADD COLUMN checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE standings ADD COLUMN got_right INTEGER NOT NULL DEFAULT 0;

-- SQLite changes a CHECK only by making the table anew.
CREATE TABLE new_words (
    id INTEGER PRIMARY KEY,
    sentence INTEGER NOT NULL REFERENCES sentences,
    form TEXT NOT NULL,
    lang TEXT NOT NULL,
    -- On the first word of a multiword token.
    token TEXT,
    token_words INTEGER,
    route TEXT NOT NULL
        CHECK (route IN ('none', 'automatic') OR route = 'expert' OR route IN ('word_question', 'tree')),
    pack TEXT REFERENCES packs,
    question TEXT,
    task TEXT,
    prior TEXT,
    -- 'open' waits for the crowd and 'expert' for an expert; the others say who decided.
    state TEXT NOT NULL
        CHECK (state IN ('open', 'expert') OR state IN ('by_rule', 'by_crowd') OR state IN ('by_expert', 'unused')
            OR state = 'by_model'),
    tag TEXT,
    -- The tagger's likeliest tag, before any retraining.
    vote TEXT,
    -- The posterior of its tag, when it was decided by one.
    confidence REAL,
    -- The use of the same word whose tag an expert may give to all.
    lead INTEGER REFERENCES words,
    CHECK ((tag IS NOT NULL) = (state IN ('by_rule', 'by_model') OR state IN ('by_crowd', 'by_expert'))),
    CHECK ((task IS NOT NULL) = (route IN ('word_question', 'tree')))
) STRICT;
INSERT INTO new_words SELECT *, NULL, NULL, NULL FROM words;
DROP TABLE words;
ALTER TABLE new_words RENAME TO words;
CREATE INDEX words_of_sentence ON words (sentence);
CREATE INDEX expert_queue ON words (form COLLATE NOCASE) WHERE state = 'expert';
CREATE INDEX followers ON words (lead) WHERE lead IS NOT NULL;

-- On the crowd's words, and on a rule's word where the tagger is sure of another tag.
CREATE TABLE tagger_votes (word INTEGER PRIMARY KEY REFERENCES words, chances BLOB NOT NULL) STRICT;

-- Each is made without the tags of its word's utterance. A sure one needs no answer.
CREATE TABLE forecasts (
    word INTEGER PRIMARY KEY REFERENCES words,
    chances BLOB NOT NULL,
    is_sure INTEGER NOT NULL
) STRICT;

-- A task waits until an expert has tagged these: a use of a frequent word, or a check to be.
CREATE TABLE seeds (
    word INTEGER PRIMARY KEY REFERENCES words,
    kind TEXT NOT NULL CHECK (kind IN ('type', 'check')),
    -- The expert gave its tag to every use.
    holds INTEGER NOT NULL DEFAULT FALSE
) STRICT;
