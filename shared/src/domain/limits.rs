//! Every limit, with its unit. The assertions at the end keep them inside DynamoDB's.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

// What both stores accept.
pub const COMMIT_ACTIONS: usize = 100;
pub const COMMIT_BYTES: usize = 4 * MIB;
pub const ROW_BYTES: usize = 400 * KIB;
/// A snapshot has a commit's limit on size.
pub const ROWS_PER_SNAPSHOT: usize = COMMIT_BYTES / ROW_BYTES;
pub const PARTITION_KEY_BYTES: usize = 2048;
pub const SORT_KEY_BYTES: usize = 1024;

// Requests.
pub const REQUEST_BYTES: usize = MIB;
pub const BULK_REQUEST_BYTES: usize = 4 * MIB;
/// A parsed value takes many times the two bytes that it can be sent in.
pub const REQUEST_VALUES: usize = 200_000;
pub const RPC_BATCH_CALLS: usize = 50;
pub const TRANSITION_ID_CHARS: usize = 128;
pub const RECEIPT_SECONDS: u32 = 7 * 24 * 3600;
pub const WAIT_SECONDS: u32 = 20;

// Replies.
pub const PAGE_ROWS: usize = 100;
pub const DEFAULT_PAGE_ROWS: usize = 20;
/// A page that has found something ends once it has looked at this many rows.
pub const PAGE_SCANNED_ROWS: usize = 1000;
/// A page that has found nothing goes on looking for this long.
pub const PAGE_SEARCH_SECONDS: u64 = 3;
/// A store that is billed for what it reads counts no further.
pub const COUNTED_ROWS: usize = 2000;
pub const PAGE_TEXT_BYTES: usize = 512 * KIB;
/// A page ends early once the rows behind it come to this.
pub const PAGE_BYTES: usize = MIB;
pub const CONTEXT_ANSWERS: usize = 10;
pub const CONTEXT_ATTEMPTS: usize = 10;
/// How many excused attempts a context looks past to find those that matter.
pub const CONTEXT_EXCUSED_ATTEMPTS: usize = 500;
pub const CONTEXT_COMMENTS: usize = 50;
pub const CONTEXT_SECTION_BYTES: usize = 64 * KIB;

// Text.
pub const TITLE_CHARS: usize = 500;
pub const PROSE_BYTES: usize = 64 * KIB;
pub const METADATA_BYTES: usize = 32 * KIB;
pub const METADATA_DEPTH: usize = 32;
pub const NAME_CHARS: usize = 64;
pub const ID_CHARS: usize = 128;
pub const LABEL_CHARS: usize = 256;
pub const LOCATION_CHARS: usize = 1024;
/// Longer text moves to a row of its own.
pub const INLINE_TEXT_BYTES: usize = 256;

// Identities.
pub const MEMBERSHIPS: usize = 100;
pub const KEYS_PER_IDENTITY: usize = 100;
pub const SESSION_SECONDS: u32 = 7 * 24 * 3600;
pub const LOGIN_LINK_SECONDS: u32 = 5 * 60;
pub const RUN_KEY_SECONDS: u32 = 30 * 24 * 3600;
pub const OFFERED_CAPABILITIES: usize = 200;
pub const OFFERED_REPOS: usize = 100;

// Tasks and runs.
pub const TASK_CAPABILITIES: usize = 32;
pub const LEASE_SECONDS: u32 = 24 * 3600;
pub const DEFAULT_LEASE_SECONDS: u32 = 15 * 60;
pub const DELAY_SECONDS: u32 = 365 * 24 * 3600;
pub const FAILURES: u32 = 1000;
pub const DEFAULT_FAILURES: u32 = 3;
pub const FIRST_BACKOFF_SECONDS: u32 = 10;
pub const LONGEST_BACKOFF_SECONDS: u32 = 300;
pub const QUICK_RELEASES: u32 = 20;
pub const DELAYED_RELEASES: u32 = 200;
/// A release that asks for at least this delay counts against `DELAYED_RELEASES`.
pub const LONG_DELAY_SECONDS: u32 = 60;
pub const NOTES_PER_RUN: usize = 10;
/// This many excused endings hold a task, if another task succeeded between each and the one before.
pub const LONE_EXCUSES: u32 = 10;
pub const PAUSES_PER_RUNNER: usize = 50;
/// How long a runner counts as present after its report.
pub const RUNNER_PRESENCE_SECONDS: u32 = 180;
/// How many tasks a run's key may add. It may add as many comments, and as many signals.
pub const ADDITIONS_PER_RUN: usize = 300;
/// How many tasks one call of `tasks.prune` looks at.
pub const PRUNED_TASKS: usize = 100;

// Usage and logs.
pub const RUN_TOKENS: u64 = 1_000_000_000_000;
pub const RUN_DOLLARS: u32 = 1_000_000;
/// The most runs that one call of `usage.get` adds up.
pub const USAGE_RUNS: usize = 100_000;
pub const USAGE_GROUPS: usize = 1000;
pub const LOG_START_BYTES: usize = 2 * MIB;
pub const LOG_END_BYTES: usize = 4 * MIB;
/// A smaller chunk counts as this much.
pub const LOG_CHUNK_LEAST_BYTES: usize = KIB;
pub const LOG_SECONDS: u32 = 30 * 24 * 3600;
/// The most chunks that one append can push out of a log.
pub const LOG_CHUNKS_PUSHED_OUT: usize = PROSE_BYTES / LOG_CHUNK_LEAST_BYTES + 1;

// Deliveries and checkouts.
pub const DELIVERIES_PER_RUN: usize = 20;
pub const DELIVERIES_BYTES_PER_RUN: usize = 128 * KIB;
pub const COMMITS_PER_DELIVERY: usize = 250;
pub const CHECKS_PER_DELIVERY: usize = 200;
pub const CHECK_OUTPUTS_PER_DELIVERY: usize = 4;
pub const ARTIFACTS_PER_DELIVERY: usize = 100;
pub const REVIEWS_PER_DELIVERY: usize = 50;
pub const LINE_COMMENTS_PER_REVIEW: usize = 200;
/// For one review's together, as JSON.
pub const LINE_COMMENTS_BYTES: usize = 32 * KIB;
/// As JSON.
pub const DIFF_BYTES: usize = 512 * KIB;
pub const DIFF_FILES: usize = 1000;
pub const LIVE_CHECKOUTS_PER_TASK: usize = 10;
pub const CHECKOUT_BYTES_PER_TASK: usize = 24 * KIB;

// Landing.
/// The most patches that a lander tests together.
pub const LANDING_BATCH: usize = 100;
/// This many send-backs hold a task.
pub const SEND_BACKS: u32 = 3;
/// How long a lander's report stands.
pub const LANDER_REPORT_SECONDS: u32 = 60;
/// How long status shows what a lander that has stopped could not land.
pub const LAST_OBSTRUCTION_SECONDS: u32 = 24 * 3600;

// The graph.
pub const BLOCKERS: usize = 100;
/// For the systems, ids and states of one task's external edges together.
pub const EXTERNAL_BYTES_PER_TASK: usize = 64 * KIB;
/// An external edge can always be given a state that is this short.
pub const SHORT_STATE_BYTES: usize = 16;
pub const BLOCKERS_PER_RELEASE: usize = 25;
pub const DEPENDENTS: usize = 1000;
pub const DEPENDENTS_ON_REOPEN: usize = 30;
pub const CYCLE_CHECK_TASKS: usize = 2000;
pub const PLAN_TASKS: usize = 1000;
pub const PLAN_EDGES: usize = 5000;
pub const PLAN_KEY_BYTES: usize = 100;
/// Across every application of one plan name.
pub const PLAN_KEYS: usize = 2000;
/// Tasks that one step of a durable job may touch.
pub const JOB_STEP_TASKS: usize = 30;

// Signals.
pub const SIGNALS_PER_BATCH: usize = 25;
/// As JSON, when it is sent. The rest of its row is for what happens to it later.
pub const SIGNAL_BYTES: usize = ROW_BYTES - 2 * ROW_KEY_BYTES;
pub const APPROVAL_REQUEST_BYTES: usize = 200 * KIB;
pub const SIGNAL_TAGS: usize = 32;
pub const SIGNAL_RESOURCES: usize = 32;
pub const HANDOFF_STEPS: usize = 30;
pub const STALE_SECONDS: u32 = 7 * 24 * 3600;
/// How long an inbox lists the last pulse of a sender that has gone quiet.
pub const PULSE_SECONDS: u32 = 30 * 24 * 3600;
/// An imported task signal whose claim expires this many times is a dead letter.
pub const SIGNAL_DELIVERIES: u32 = 3;
pub const APPROVALS_PER_CHANGE: usize = 10;

// Legacy imports.
pub const LEGACY_ROWS: usize = 10_000;
pub const LEGACY_ENTRIES: usize = 50_000;
pub const LEGACY_ID_CHARS: usize = 90;

// GitHub.
/// For one task's edges, and for one commit.
pub const GITHUB_PULLS: usize = 10;
pub const GITHUB_WATCHERS: usize = 1000;
pub const GITHUB_REVIEWERS: usize = 15;
pub const GITHUB_REVIEW_BYTES: usize = 4 * KIB;
pub const GITHUB_CHECKS: usize = 150;
/// How long what GitHub said is kept after its last event, unless a task follows the pull request.
pub const GITHUB_SECONDS: u32 = 90 * 24 * 3600;

// Webhooks.
pub const WEBHOOKS: usize = 100;
pub const WEBHOOK_ANSWER_BYTES: usize = 512;
pub const DELIVERED_WEBHOOK_SECONDS: u32 = 7 * 24 * 3600;
pub const UNDELIVERED_WEBHOOK_SECONDS: u32 = 90 * 24 * 3600;
pub const SECRET_OVERLAP_SECONDS: u32 = 30 * 24 * 3600;
pub const DEFAULT_SECRET_OVERLAP_SECONDS: u32 = 24 * 3600;
pub const REPLAYS_PER_CALL: usize = 90;
pub const RETRY_AFTER_SECONDS: u32 = 24 * 3600;

// A task's row. Each part that callers can grow has a limit of its own, so the whole can't outgrow the row.
/// JSON spends up to this many bytes on one character.
const ESCAPED: usize = 6;
/// A task's own fields: its title, its repo, three labels, three texts, its capabilities and answers, and the rest.
const TASK_FIELD_BYTES: usize = ESCAPED * (TITLE_CHARS + LOCATION_CHARS + 3 * LABEL_CHARS + 3 * INLINE_TEXT_BYTES)
    + (TASK_CAPABILITIES + CONTEXT_ANSWERS) * ID_CHARS
    + 3 * KIB;
/// A run, less its deliveries: its notes, its summary, two labels, and the rest.
pub const RUN_FIELD_BYTES: usize = ESCAPED * ((NOTES_PER_RUN + 1) * INLINE_TEXT_BYTES + 2 * LABEL_CHARS) + 2 * KIB;
/// An edge's number, time and flags, with either a blocker's id or a short state.
const EDGE_BYTES: usize = 256;
/// The longest id that a task can have, as an entry of a list.
const LISTED_ID_BYTES: usize = LEGACY_ID_CHARS + r#""task:","#.len();
const TASK_BYTES: usize = TASK_FIELD_BYTES
    + RUN_FIELD_BYTES
    + DELIVERIES_BYTES_PER_RUN
    + CHECKOUT_BYTES_PER_TASK
    + EXTERNAL_BYTES_PER_TASK
    + BLOCKERS * EDGE_BYTES
    + DEPENDENTS * LISTED_ID_BYTES;
/// A row's key and its places in the indexes.
pub const ROW_KEY_BYTES: usize = 4 * KIB;

/// A changed task writes its row and its events, and its run if that lapsed meanwhile.
const ACTIONS_PER_TASK: usize = 3;
/// What an ending can write besides: texts, a comment, usage, a receipt, a job, and an alert with its entries.
const ACTIONS_TO_END: usize = 16;
const _: () = {
    // However full callers have made a task, it can be claimed, unblocked, ended and cancelled.
    assert!(TASK_BYTES + ROW_KEY_BYTES <= ROW_BYTES);
    assert!(ACTIONS_PER_TASK + LIVE_CHECKOUTS_PER_TASK + ACTIONS_TO_END < COMMIT_ACTIONS);
    assert!(3 * ROW_BYTES + CHECKOUT_BYTES_PER_TASK + 3 * ESCAPED * PROSE_BYTES < COMMIT_BYTES);
    assert!((DEPENDENTS_ON_REOPEN + 2) * ACTIONS_PER_TASK < COMMIT_ACTIONS);
    assert!((JOB_STEP_TASKS + 2) * ACTIONS_PER_TASK < COMMIT_ACTIONS);
    assert!((BLOCKERS_PER_RELEASE + 2) * ACTIONS_PER_TASK + LIVE_CHECKOUTS_PER_TASK < COMMIT_ACTIONS);
    // However many tasks wait on an approval request, it can be decided, with a reason of plain text.
    assert!(APPROVAL_REQUEST_BYTES + DEPENDENTS * LISTED_ID_BYTES + PROSE_BYTES + 2 * ROW_KEY_BYTES <= ROW_BYTES);
    // A diff can replace another, which schedules a job for each old part, in a commit that also ends the run.
    assert!(2 * (DIFF_BYTES / PROSE_BYTES + 1) + ACTIONS_PER_TASK + ACTIONS_TO_END < COMMIT_ACTIONS / 2);
    assert!(DIFF_BYTES <= PAGE_TEXT_BYTES && DIFF_BYTES + 4 * PROSE_BYTES < REQUEST_BYTES);
    // An append also writes its chunk, the log's head and a receipt.
    assert!(LOG_CHUNKS_PUSHED_OUT + 3 <= COMMIT_ACTIONS);
    assert!(ESCAPED * PROSE_BYTES + 4 * KIB < ROW_BYTES);
    assert!(ESCAPED * PAGE_TEXT_BYTES < 4 * MIB);
    assert!(PLAN_KEYS * (PLAN_KEY_BYTES + 64) < ROW_BYTES);
};
