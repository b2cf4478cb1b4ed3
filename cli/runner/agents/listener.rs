//! Turning an agent's output into a readable log and a [`Report`].

use super::{Agent, AgentError, Dialect, Report};
use crate::machine::{
    output::{Lines, Tail},
    process::Stream,
};

const COMPLAINT_BYTES: usize = 1000;

pub struct Listener {
    /// None for a command of the user's own, whose output is logged as it is.
    dialect: Option<Box<dyn Dialect>>,
    pub report: Report,
    events: Lines,
    complaints: Lines,
    plain_output: Tail,
    errors: Tail,
    error_when_stopped: Option<AgentError>,
}

/// All that there is to know once the agent has exited.
pub struct Heard {
    pub report: Report,
    pub answer: String,
    /// The end of its standard error.
    pub complaint: String,
    pub is_named: bool,
}

impl Listener {
    pub fn new(agent: &Agent) -> Self {
        Self {
            dialect: agent.dialect(),
            report: Report::default(),
            events: Lines::default(),
            complaints: Lines::default(),
            plain_output: Tail::for_summary(),
            errors: Tail::of(COMPLAINT_BYTES),
            error_when_stopped: None,
        }
    }

    pub fn hear(&mut self, stream: Stream, bytes: &[u8], log: impl Fn(&[u8])) {
        if stream == Stream::Errors {
            self.errors.push(bytes);
        }
        let Some(dialect) = &mut self.dialect else {
            if stream == Stream::Output {
                self.plain_output.push(bytes);
            }
            return log(bytes);
        };
        let lines = if stream == Stream::Output { &mut self.events } else { &mut self.complaints };
        lines.push(bytes, |line| read_line(dialect.as_mut(), stream, line, &mut self.report));
        log(std::mem::take(&mut self.report.log).as_bytes());
    }

    /// An agent that is stopped says only that it was, and the error that led to that matters more.
    pub fn note_stopped(&mut self) {
        self.error_when_stopped = self.report.error.clone();
    }

    pub fn finish(mut self, log: impl Fn(&[u8])) -> Heard {
        if let Some(dialect) = &mut self.dialect {
            for (stream, lines) in [(Stream::Output, &mut self.events), (Stream::Errors, &mut self.complaints)] {
                lines.finish(|line| read_line(dialect.as_mut(), stream, line, &mut self.report));
            }
            log(self.report.log.as_bytes());
        }
        if self.error_when_stopped.is_some() {
            self.report.error = self.error_when_stopped;
            self.report.has_failed = true;
        }
        Heard {
            answer: self.report.answer.take().unwrap_or_else(|| self.plain_output.marked_text()),
            report: self.report,
            complaint: self.errors.text(),
            is_named: self.dialect.is_some(),
        }
    }
}

fn read_line(dialect: &mut dyn Dialect, stream: Stream, line: &str, report: &mut Report) {
    if stream == Stream::Errors {
        dialect.read_complaint(line, report);
        let is_stack_frame = line.starts_with("    at ");
        if !is_stack_frame {
            report.warned(line);
        }
    } else if dialect.read_event(line, report).is_err() {
        report.met_unknown(line);
    }
}
