//! What the daemon says about files and about itself, in the log and in `status`.

mod model;
mod pace;
mod shortlist;
mod tally;
mod wording;
mod writer;

pub use model::Status;
pub use pace::ReportPace;
pub use tally::Tally;
pub use wording::public_cause;
pub use writer::StatusWriter;
