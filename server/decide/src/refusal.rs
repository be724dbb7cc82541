//! A request that did not succeed, and what that is evidence of.
//!
//! A code says little: bad input is often a 500, a gateway has its own 404 and
//! 503, and a webhook picks any code that it likes. So it also counts whether
//! the reply is a Status, which object that names, and how it is worded.

mod error;
mod status;

use std::fmt::Display;
use std::time::Duration;

use crate::cause::Cause;

const NO_CREDENTIALS: &str = "NoCredentials";
const UNDECLARED: &str = "field not declared in schema";

const BAD_INPUT: [&str; 14] = [
    UNDECLARED,
    "failed to create typed",
    "failed to create manager for existing fields",
    "failed to convert",
    "failed to merge config",
    "failed to prune fields",
    "request to convert CR",
    "strconv.Parse",
    "unknown patch type",
    "invalid patch format",
    "merge key",
    "setElementOrder",
    "retainKeys",
    "unable to convert unstructured",
];

/// Not gRPC's `ResourceExhausted` itself, with which EKS also throttles.
const TOO_LARGE: [&str; 2] = ["request is too large", "message larger than max"];

const DENIED: [&str; 3] = [
    "denied the request",
    "ValidatingAdmissionPolicy '",
    "violates PodSecurity",
];

const STORAGE_FAULTS: [&str; 3] = [
    "etcdserver: ",
    "rpc error: code = Unavailable",
    "rpc error: code = DeadlineExceeded",
];

/// The object that a Status names, seen from the request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    /// It names none, or the reply is no Status.
    #[default]
    None,
    /// The object that was asked for.
    Requested,
    /// One of the same name and another kind. An aggregated API may answer in
    /// terms of what it stores, as OpenShift's Projects are Namespaces.
    Namesake,
    /// The namespace of the request.
    Namespace,
    /// Any other, such as a quota or a role.
    Other,
}

/// The API server's answer to a request that failed, or the lack of one.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    /// The HTTP status. Zero if there was no answer.
    pub code: u16,
    /// Such as `NotFound`.
    pub reason: String,
    /// It may quote the object.
    pub message: String,
    /// The objections, one by one.
    pub causes: Vec<Cause>,
    /// Which object the Status names.
    pub subject: Subject,
    /// The server's own lists of groups and resources lack what the URL names.
    pub is_unlisted: bool,
    /// How long the server asks to be left alone.
    pub retry_after: Option<Duration>,
    /// The texts of its `Warning` headers.
    pub warnings: Vec<String>,
    /// This or an earlier attempt may have been carried out.
    pub may_have_landed: bool,
    /// The fake says that no object has ever had the name.
    pub never_existed: bool,
}

impl Refusal {
    /// What the server would answer with this code, where applyd found the fault.
    pub fn new(code: u16, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            ..Self::default()
        }
    }

    /// For a kind that discovery lacks.
    pub fn unserved() -> Self {
        Self {
            is_unlisted: true,
            ..Self::new(404, "")
        }
    }

    /// What an apply would get where another write loses its managedFields.
    pub(crate) fn unfit_for_entry() -> Self {
        Self::new(500, UNDECLARED)
    }

    /// For a failure below HTTP.
    pub fn unanswered(cause: impl Display) -> Self {
        Self::new(0, format!("cannot reach the API server: {cause}"))
    }

    /// For a request that was not sent, since no credentials could be had.
    pub fn without_credentials(cause: impl Display) -> Self {
        Self {
            reason: NO_CREDENTIALS.to_owned(),
            ..Self::new(401, cause.to_string())
        }
    }

    /// For a request whose time ran out.
    pub fn out_of_time() -> Self {
        Self {
            reason: "Timeout".to_owned(),
            ..Self::new(0, "the API server did not answer in time")
        }
    }

    /// Whether the server gave no answer at all.
    pub fn is_unanswered(&self) -> bool {
        self.code == 0
    }

    /// Whether it is worth another attempt within the same call.
    pub fn is_passing(&self) -> bool {
        let is_passing = match self.code {
            0 | 429 | 502..=504 => true,
            404 => self.is_unexplained(),
            // Admission writes too, and may lose its own race, as for a quota.
            409 => self.causes.is_empty() && !self.is_stale(),
            500 => self.is_storage_fault(),
            _ => false,
        };

        is_passing && !self.is_denial() && !self.says_any(&TOO_LARGE)
    }

    /// Whether a uid or resourceVersion that was sent no longer holds.
    pub fn is_stale(&self) -> bool {
        let is_lost_race = self.code == 409
            && matches!(self.reason.as_str(), "Conflict" | "AlreadyExists")
            && self.subject == Subject::Requested
            && self.causes.is_empty();
        let mut causes = self.causes.iter();
        let has_other_uid = causes.any(|it| it.field == "metadata.uid");

        (is_lost_race || has_other_uid) && !self.is_denial()
    }

    /// Whether the API server has shown that what was asked for does not exist.
    pub fn is_absent(&self) -> bool {
        let names_it = matches!(
            self.subject,
            Subject::Requested | Subject::Namesake | Subject::Namespace
        );
        let is_not_found = self.code == 404 && self.reason == "NotFound";

        (is_not_found && names_it && !self.is_denial()) || self.is_unserved()
    }

    /// Whether the URL leads to no resource at all, as against to no such object.
    pub fn is_unserved(&self) -> bool {
        self.code == 404 && self.is_unlisted
    }

    /// Whether it is a 404 that does not say what is missing. A removed CRD
    /// gives one, but so do a gateway and an aggregated API that is starting.
    pub fn is_unexplained(&self) -> bool {
        self.code == 404 && self.subject == Subject::None && !self.is_unlisted && !self.is_denial()
    }

    /// Whether the server could not fit a JSON patch to the object, which is
    /// all that it says of a failed `test`.
    pub fn is_unfit_patch(&self) -> bool {
        self.code == 422 && !self.names_a_field() && !self.is_denial()
    }

    /// The object that the request needs and the cluster lacks: the server's
    /// word for its kind (singular or plural, in lower case), and its name.
    pub(crate) fn missing(&self) -> Option<(String, &str)> {
        if !matches!(self.code, 403 | 404) {
            return None;
        }

        let (before, name) = match self.message.strip_suffix("\" not found") {
            Some(rest) => rest.rsplit_once(" \"")?,
            None => self
                .message
                .strip_suffix(" was found")?
                .rsplit_once(" with name ")?,
        };
        let word = before.rsplit(' ').next()?.split('.').next()?;
        Some((word.to_lowercase(), name))
    }

    pub(crate) fn field_conflicts(&self) -> impl Iterator<Item = &Cause> {
        let causes = self.servers_causes().iter();
        causes.filter(|cause| cause.reason == "FieldManagerConflict")
    }

    /// The causes that are about a field's value. Validation adds one that only
    /// says that it stopped early.
    pub(crate) fn faults(&self) -> impl Iterator<Item = &Cause> {
        let is_fault =
            |it: &&Cause| self.code == 422 && !it.message.contains("rules were not checked");
        self.servers_causes().iter().filter(is_fault)
    }

    /// The causes that a webhook gives for its denial.
    pub(crate) fn objections(&self) -> &[Cause] {
        if self.is_denial() { &self.causes } else { &[] }
    }

    pub(crate) fn is_undeclared(&self) -> bool {
        self.message.contains(UNDECLARED) && !self.is_denial()
    }

    /// Whether the object fits the version of the request, and not that of some
    /// entry in its managedFields.
    pub(crate) fn is_unfit_for_entry(&self) -> bool {
        self.code == 500 && self.is_undeclared() && !self.message.contains("failed to create typed")
    }

    /// Whether it is for want of a right, as against an objection to the object.
    pub(crate) fn lacks_right(&self) -> bool {
        self.code == 403 && self.message.contains(" cannot patch resource ") && !self.is_denial()
    }

    pub(crate) fn forbids_resize(&self) -> bool {
        let phrase = "only dynamically provisioned pvc can be resized";
        self.code == 403 && self.message.contains(phrase) && !self.is_denial()
    }

    /// The apiVersion of a managedFields entry that the CRD no longer has.
    pub(crate) fn removed_version(&self) -> Option<&str> {
        let phrase = "convert CR to an invalid group/version: ";
        let (_, rest) = self.message.split_once(phrase)?;
        rest.split_whitespace().next()
    }

    /// A webhook's causes look like the server's own, and are no verdict on a
    /// field: nothing may be forced, removed or recreated because of them.
    fn servers_causes(&self) -> &[Cause] {
        if self.is_denial() { &[] } else { &self.causes }
    }

    fn is_denial(&self) -> bool {
        // A complaint about bad input quotes it, so it may hold any phrase.
        let quotes_input = self.code == 500 && self.is_bad_input();
        self.is_webhooks_denial() || (self.says_any(&DENIED) && !quotes_input)
    }

    /// The server puts these words before the webhook's. No message of its own
    /// starts with a user's value.
    fn is_webhooks_denial(&self) -> bool {
        let rest = self.message.strip_prefix("admission webhook \"");
        let after_name = rest.and_then(|rest| rest.split_once('"'));
        after_name.is_some_and(|(_, it)| it.starts_with(" denied the request"))
    }

    fn is_storage_fault(&self) -> bool {
        self.reason == "ServerTimeout" || (self.says_any(&STORAGE_FAULTS) && !self.is_bad_input())
    }

    fn is_bad_input(&self) -> bool {
        self.says_any(&BAD_INPUT) && !self.message.contains("conversion webhook")
    }

    fn names_a_field(&self) -> bool {
        self.causes.iter().any(|cause| !cause.field.is_empty())
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        // Validation quotes the user's values, which may hold any phrase.
        !self.names_a_field() && phrases.iter().any(|it| self.message.contains(it))
    }
}
