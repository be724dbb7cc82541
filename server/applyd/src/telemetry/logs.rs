//! Log lines on standard error.

use std::{fmt, io};

use tracing::{Level, Subscriber, field::Field};
use tracing_subscriber::{
    Layer,
    field::MakeExt,
    filter::filter_fn,
    fmt::format::{Writer, debug_fn},
    registry::LookupSpan,
};

/// The flags for logs.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Logs")]
pub struct LogOptions {
    /// The least important lines to write. At info, each write to the cluster has one, and a no-op none
    #[arg(
        long,
        env = "APPLYD_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info",
        ignore_case = true
    )]
    log_level: LogLevel,
    /// The form of a line
    #[arg(
        long,
        env = "APPLYD_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text",
        ignore_case = true
    )]
    log_format: LogFormat,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl LogOptions {
    /// Writes events only. Each carries its own fields, so spans cost nothing unless they are exported.
    pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        let level = match self.log_level {
            LogLevel::Error => Level::ERROR,
            LogLevel::Warn => Level::WARN,
            LogLevel::Info => Level::INFO,
            LogLevel::Debug => Level::DEBUG,
            LogLevel::Trace => Level::TRACE,
        };
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_target(false);
        // The default is to print a failure to write a line on standard error, and panic when that fails too.
        let lines = lines.log_internal_errors(false);
        let lines = match self.log_format {
            LogFormat::Text => lines
                .fmt_fields(debug_fn(write_field).delimited(" "))
                .boxed(),
            LogFormat::Json => lines
                .json()
                .flatten_event(true)
                .with_current_span(false)
                .with_span_list(false)
                .boxed(),
        };
        lines.with_filter(filter_fn(move |metadata| {
            metadata.is_event() && *metadata.level() <= level
        }))
    }
}

/// Escapes what could end a line or steer a terminal, since names come from callers.
fn write_field(writer: &mut Writer<'_>, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(writer, "{field}=")?;
    }
    format!("{value:?}").chars().try_for_each(|letter| {
        if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
            write!(writer, "{}", letter.escape_default())
        } else {
            writer.write_char(letter)
        }
    })
}
