//! The log's other records, in few words for a terminal.
//!
//! ```text
//! · slow.in          waiting: still open for writing
//! reloaded the settings
//!   config   /srv/puzzles/config.toml
//! ```

use std::fmt::{Debug, Write};

use anstyle::Style;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::news::{DIM, RED, YELLOW, opening};
use super::terminal::Terminal;
use crate::text::printable;

/// A record with one of these fields says what a file's line or a summary says already.
const TOLD_OTHERWISE: [&str; 2] = ["outcome", "answered"];

pub struct Remarks(pub Terminal);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Remarks {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let (Some(span), Some(path)) = (context.span(id), fields.take("path")) {
            span.extensions_mut().insert(InputPath(path));
        }
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        if event.fields().any(|field| TOLD_OTHERWISE.contains(&field.name())) {
            return;
        }
        let mut fields = Fields::default();
        event.record(&mut fields);
        let (colour, mark) = match *event.metadata().level() {
            Level::ERROR => (RED, '!'),
            Level::WARN => (YELLOW, '!'),
            _ => (Style::new(), '·'),
        };
        let (span, columns) = (context.event_span(event), self.0.columns());
        let extensions = span.as_ref().map(|span| span.extensions());
        self.0.say(match extensions.as_ref().and_then(|extensions| extensions.get()) {
            Some(InputPath(path)) => opening(colour, mark, path, columns) + &fields.inline(colour),
            None => fields.listed(colour, columns),
        });
    }
}

struct InputPath(String);

/// Names and printable values, in order.
#[derive(Default)]
struct Fields(Vec<(&'static str, String)>);

impl Fields {
    fn take(&mut self, wanted: &str) -> Option<String> {
        let index = self.0.iter().position(|(name, _)| *name == wanted)?;
        Some(self.0.remove(index).1)
    }

    /// Nothing is cut, since a remark may end in the command that mends a fault.
    fn inline(mut self, colour: Style) -> String {
        let message = self.take("message").into_iter();
        let parts: Vec<_> = message.chain(self.0.into_iter().map(|(_, value)| value)).collect();
        format!("{colour}{}{colour:#}", parts.join(": "))
    }

    /// The message, broken at its colon if it is too long, and then a line for each field.
    fn listed(mut self, colour: Style, columns: usize) -> String {
        let mut message = self.take("message").unwrap_or_default();
        if message.len() > columns {
            message = message.replacen(": ", ":\n  ", 1);
        }
        let mut text = format!("{colour}{message}{colour:#}");
        for (name, value) in self.0 {
            let _ = write!(text, "\n  {DIM}{name:7}{DIM:#}  {value}");
        }
        text
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        let lines: Vec<_> = value.lines().map(|line| printable(line.as_bytes())).collect();
        self.0.push((field.name(), lines.join("\n  ")));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
