-- What undoing an expert's or the owner's action needs, and a ledger that counts pay as it is paid.

-- Identifies the present forecasts.
ALTER TABLE campaign ADD COLUMN model INTEGER NOT NULL DEFAULT 0;
-- Grows when the model is replaced or its training set is revoked. It cancels a retraining under way.
ALTER TABLE campaign ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
-- The model must be retrained, whatever the schedule says.
ALTER TABLE campaign ADD COLUMN is_stale INTEGER NOT NULL DEFAULT FALSE;
-- The answers that the model was trained on, and that have been discarded since.
ALTER TABLE campaign ADD COLUMN revoked_answers INTEGER NOT NULL DEFAULT 0;
UPDATE campaign SET is_stale = (SELECT 2 * total(state = 'discarded') > count(*) FROM items
    WHERE id <= learned_at AND kind = 'work' AND state IN ('answered', 'discarded'));

-- The word's language, and `seeds.holds`, before the tag. NULL in the rows of formats 1 and 2.
ALTER TABLE expert_tags ADD COLUMN old_lang TEXT;
ALTER TABLE expert_tags ADD COLUMN old_holds INTEGER;

-- What a crowd word's counted answers had come to under a model, before an action changed either.
CREATE TABLE saved_decisions (
    id INTEGER PRIMARY KEY,
    word INTEGER NOT NULL REFERENCES words,
    answers TEXT NOT NULL,
    model INTEGER NOT NULL,
    state TEXT NOT NULL,
    tag TEXT,
    confidence REAL,
    wanted INTEGER NOT NULL,
    UNIQUE (word, answers, model)
) STRICT;

-- The model before an action: a batch of an expert's tags, or for batch 0 the owner's.
CREATE TABLE restore_points (
    batch INTEGER NOT NULL,
    -- The annotators and tasks that were excluded.
    exclusions TEXT NOT NULL,
    last_item INTEGER NOT NULL,
    model INTEGER NOT NULL,
    learned_at INTEGER NOT NULL,
    crowd_accuracy REAL,
    is_stale INTEGER NOT NULL,
    revoked_answers INTEGER NOT NULL,
    PRIMARY KEY (batch, exclusions)
) STRICT;

-- The forecasts of the earlier models that a restore point refers to.
CREATE TABLE saved_forecasts (
    model INTEGER NOT NULL,
    word INTEGER NOT NULL REFERENCES words,
    chances BLOB NOT NULL,
    is_sure INTEGER NOT NULL,
    PRIMARY KEY (model, word)
) STRICT, WITHOUT ROWID;

-- The pay of each annotator's answers and leases. A payout rounds it up to a cent, so the ledger does too.
CREATE TABLE accounts (annotator INTEGER PRIMARY KEY REFERENCES annotators, promised INTEGER NOT NULL) STRICT;
CREATE TRIGGER open_account AFTER INSERT ON accounts BEGIN
    UPDATE ledger SET promised = promised + (new.promised + 999) / 1000 * 1000;
END;
CREATE TRIGGER change_account AFTER UPDATE ON accounts
WHEN (new.promised + 999) / 1000 != (old.promised + 999) / 1000 BEGIN
    UPDATE ledger SET promised = promised + ((new.promised + 999) / 1000 - (old.promised + 999) / 1000) * 1000;
END;
UPDATE ledger SET promised = 0;
INSERT INTO accounts SELECT annotator, sum(iif(state = 'expired', 0, pay)) FROM items WHERE pay > 0 GROUP BY annotator;
DROP TRIGGER promise;
CREATE TRIGGER promise AFTER INSERT ON items WHEN new.pay > 0 BEGIN
    INSERT INTO accounts VALUES (new.annotator, new.pay) ON CONFLICT DO UPDATE SET promised = promised + new.pay;
END;
DROP TRIGGER change_promise;
CREATE TRIGGER change_promise AFTER UPDATE ON items WHEN (old.state = 'expired') != (new.state = 'expired') BEGIN
    UPDATE accounts SET promised = promised + iif(new.state = 'expired', -new.pay, new.pay)
    WHERE annotator = new.annotator;
END;

-- Annotators: joining, the quiz and completion.

-- How often an applicant who was not admitted has changed their languages or country.
ALTER TABLE annotators ADD COLUMN correction_count INTEGER NOT NULL DEFAULT 0;

-- The value of `answers` when the annotator's current submission began.
ALTER TABLE standings ADD COLUMN prior_answer_count INTEGER NOT NULL DEFAULT 0;

CREATE INDEX expired_leases ON items (annotator, task) WHERE state = 'expired';

-- Each participation in a study on Prolific. An annotator's last row is the current one.
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    annotator INTEGER NOT NULL REFERENCES annotators,
    study TEXT NOT NULL,
    session TEXT NOT NULL,
    -- The link that was shown on completion. A later study's link is never shown in its place.
    completion_url TEXT,
    UNIQUE (annotator, study, session)
) STRICT;

INSERT INTO submissions (annotator, study, session, completion_url)
SELECT annotators.id, study, coalesce(session, ''), iif(
        (SELECT sum(answers) FROM standings WHERE annotator = annotators.id AND state = 'working')
            >= settings ->> 'completion_answers',
        nullif(settings ->> 'completion_url', ''), NULL)
FROM annotators, campaign WHERE study IS NOT NULL;

CREATE TRIGGER erase_submissions AFTER UPDATE OF name ON annotators WHEN new.name IS NULL BEGIN
    DELETE FROM submissions WHERE annotator = new.id;
END;

-- Work that was corrected or undone, with the kinds and keys of `WORK_QUERY` in guard.rs. It tells a
-- backup that is merely older from one that holds work which its campaign never had.
CREATE TABLE withdrawn_work (kind TEXT NOT NULL, key TEXT NOT NULL) STRICT;
CREATE TRIGGER withdraw_answer AFTER UPDATE OF tag ON items
WHEN old.state IN ('answered', 'discarded') AND new.tag IS NOT old.tag BEGIN
    INSERT INTO withdrawn_work VALUES ('answers', json_array(old.annotator, old.word, old.tag));
END;
CREATE TRIGGER withdraw_expert_tag AFTER DELETE ON expert_tags BEGIN
    INSERT INTO withdrawn_work VALUES (
        iif(old.in_sample, 'blind-sample tags', 'expert tags'), json_array(old.word, old.tag, old.tagged_at));
END;
CREATE TRIGGER withdraw_payout AFTER UPDATE OF paid_at ON payouts
WHEN old.paid_at IS NOT NULL AND new.paid_at IS NOT old.paid_at BEGIN
    INSERT INTO withdrawn_work VALUES ('payouts', json_array(old.id, old.paid_at));
END;
CREATE TRIGGER withdraw_removal AFTER UPDATE OF by_owner ON standings WHEN old.by_owner AND NOT new.by_owner BEGIN
    INSERT INTO withdrawn_work VALUES ('removals', json_array(old.annotator, old.task));
END;
