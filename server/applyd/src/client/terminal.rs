//! The one way out to standard output and standard error.

use std::fmt::{self, Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// One line of output. Whatever text goes into it, the only terminal escapes in it are its styles.
#[derive(Default)]
pub struct Line(String);

impl Line {
    pub fn new(style: Style, text: impl Display) -> Self {
        Self::default().then(style, text)
    }

    pub fn then(mut self, style: Style, text: impl Display) -> Self {
        // Writing to a String cannot fail.
        let _ = write!(self.0, "{style}{}{style:#}", Escaped(&text.to_string()));
        self
    }
}

/// Shows control characters as JSON escapes, which also keeps the meaning of a line of JSON.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\n' => f.write_str("\\n"),
            _ if c.is_control() && c != '\t' => write!(f, "\\u{:04x}", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

/// Colours and the progress bar appear only on a terminal.
pub struct Terminal {
    bar: ProgressBar,
    /// The first failure to write. The call goes on, since half an apply is worse than no output.
    broken: Option<io::Error>,
    errors: Vec<String>,
    descriptors: Option<DescriptorPool>,
}

impl Terminal {
    pub fn new() -> Self {
        Self {
            bar: ProgressBar::hidden(),
            broken: None,
            errors: Vec::new(),
            descriptors: None,
        }
    }

    /// Writes to standard output.
    pub fn print(&mut self, lines: impl IntoIterator<Item = Line>) {
        if self.broken.is_none() {
            self.broken = self
                .bar
                .suspend(|| write_lines(anstream::stdout(), lines))
                .err();
        }
    }

    /// Whether nobody reads standard output any more.
    pub fn is_broken(&self) -> bool {
        self.broken.is_some()
    }

    /// Writes a message of the API, such as `ApplyResponse`, as one line of canonical JSON.
    pub fn print_json(&mut self, name: &str, message: &impl Message) -> anyhow::Result<()> {
        let descriptors = match &mut self.descriptors {
            Some(descriptors) => descriptors,
            none => none.insert(DescriptorPool::decode(applyd_api::DESCRIPTORS)?),
        };
        let descriptor = descriptors.get_message_by_name(&format!("applyd.v1.{name}"));
        let mut dynamic =
            DynamicMessage::new(descriptor.with_context(|| format!("the API has no {name}"))?);
        dynamic.transcode_from(message)?;
        self.print([Line::new(PLAIN, serde_json::to_string(&dynamic)?)]);
        Ok(())
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn remark(&self, lines: impl IntoIterator<Item = Line>) {
        let _ = self.bar.suspend(|| write_lines(anstream::stderr(), lines));
    }

    pub fn warning(&self, message: &str) {
        self.remark([Line::new(YELLOW.bold(), "warning:").then(PLAIN, format_args!(" {message}"))]);
    }

    /// The service words its advice for any client, so `flags` may say how it is followed here.
    pub fn error(&mut self, message: &str, flags: Option<&str>) {
        let flags = flags.map(|flags| format!(" ({flags})")).unwrap_or_default();
        self.remark([
            Line::new(RED.bold(), "error:").then(PLAIN, format_args!(" {message}{flags}"))
        ]);
        self.errors.push(message.to_owned());
    }

    /// The error of a whole call mostly repeats that of one of its objects, and is then left unsaid.
    pub fn last_error(&mut self, message: &str) {
        if !self.errors.iter().any(|said| message.starts_with(said)) {
            self.error(message, None);
        }
    }

    pub fn show_progress(&mut self, activity: &'static str, done: usize, total: usize) {
        // A pager or `head` writes to the same screen, and the bar would cut into its lines.
        if !io::stdout().is_terminal() {
            return;
        }
        if self.bar.length().is_none() {
            let style =
                ProgressStyle::with_template("{spinner} {msg} [{bar:30}] {pos}/{len} {elapsed}");
            let style = style
                .unwrap_or_else(|_| ProgressStyle::default_bar())
                .progress_chars("=> ");
            self.bar = ProgressBar::new(total as u64)
                .with_style(style)
                .with_message(activity);
            if !self.bar.is_hidden() {
                self.bar.enable_steady_tick(Duration::from_millis(100));
            }
        }
        self.bar.set_message(activity);
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
    }

    pub fn hide_progress(&mut self) {
        std::mem::replace(&mut self.bar, ProgressBar::hidden()).finish_and_clear();
    }

    /// Fails if output was lost, unless its reader had stopped listening, as `head` does.
    pub fn finish(&mut self) -> anyhow::Result<()> {
        match self.broken.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the output")
            }
            _ => Ok(()),
        }
    }
}

fn write_lines(mut stream: impl Write, lines: impl IntoIterator<Item = Line>) -> io::Result<()> {
    let text: String = lines.into_iter().map(|Line(line)| line + "\n").collect();
    stream.write_all(text.as_bytes())?;
    stream.flush()
}
