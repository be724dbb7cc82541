//! The error that a refusal amounts to.

use applyd_api::v1::{ApplyError, ErrorKind};

use super::{Refusal, TOO_LARGE};
use crate::cause::{Cause, after_value};
use crate::error::{failure, listed};

const INVALID_VALUE: &str = "Invalid value: ";

/// What `OwnerReferencesPermissionEnforcement` says, and the right that it
/// wants. OpenShift turns it on.
const OWNER_RIGHTS: [(&str, &str); 2] = [
    (
        "cannot set an ownerRef on a resource you can't delete",
        "on this cluster, changing an object's owner references takes the \
         right to delete it; grant `delete` on its resource",
    ),
    (
        "cannot set blockOwnerDeletion if an ownerReference",
        "on this cluster, blockOwnerDeletion takes a right on the owner; \
         grant `update` on its `finalizers`",
    ),
];

impl Refusal {
    /// The API's form.
    pub fn to_error(&self) -> ApplyError {
        self.to_error_with(Cause::is_immutability)
    }

    /// The same, for a caller with better evidence of immutability than wording.
    pub(crate) fn to_error_with(&self, is_immutability: impl Fn(&Cause) -> bool) -> ApplyError {
        let mut error = failure(self.kind(is_immutability), self.summary());
        if self.may_have_landed {
            error.message += "; the write may have landed";
        }

        ApplyError {
            retryable: error.retryable || self.may_lift(),
            http_status: self.code.into(),
            retry_after: self.retry_after.and_then(|it| it.try_into().ok()),
            ..error
        }
    }

    /// The same without the server's words, for a request whose values no mask
    /// knows. A webhook may quote them.
    pub fn to_unquoted_error(&self) -> ApplyError {
        let mut error = self.to_error();

        if !self.is_unanswered() && !self.lacks_right() {
            error.message = format!("the API server answered {}", self.code);
        }
        error
    }

    fn kind(&self, is_immutability: impl Fn(&Cause) -> bool) -> ErrorKind {
        if self.is_denial() {
            return ErrorKind::AdmissionDenied;
        }
        if self.is_stale() {
            return ErrorKind::Stale;
        }
        if (self.may_have_landed && self.is_passing()) || self.reason == "Timeout" {
            return ErrorKind::Timeout;
        }
        if self.forbids_resize() || self.has_only(is_immutability) {
            return ErrorKind::Immutable;
        }
        if self.says_any(&TOO_LARGE) || self.has_only(Cause::is_size_limit) {
            return ErrorKind::TooLarge;
        }

        match self.code {
            _ if self.is_passing() => ErrorKind::Unavailable,
            413 => ErrorKind::TooLarge,
            401 | 403 => ErrorKind::Forbidden,
            404 if self.is_unserved() => ErrorKind::UnknownKind,
            404 => ErrorKind::NotFound,
            409 => ErrorKind::Conflict,
            408 | 410 => ErrorKind::Unavailable,
            400..=499 => ErrorKind::Invalid,
            500 if self.is_bad_input() => ErrorKind::Invalid,
            _ => ErrorKind::Unavailable,
        }
    }

    /// What the server said, without the objects and diffs that it likes to quote.
    fn summary(&self) -> String {
        if self.faults().next().is_some() {
            let sentence = |it: &Cause| format!("{}: {}", it.field, it.summary());
            return listed(self.faults().map(sentence), "; ");
        }

        let mut message = self.message.split(", got &").next().unwrap_or_default();
        if self.is_denial() {
            return without_values(message);
        }
        // A patch that does not decode is answered with the whole patched object.
        if let Some((_, rest)) = message.split_once(INVALID_VALUE) {
            message = after_value(rest);
        }

        match self.code {
            401 if self.reason == super::NO_CREDENTIALS => message.to_owned(),
            401 => "the API server does not accept applyd's credentials".to_owned(),
            403 if let Some(advice) = self.owner_advice() => {
                let message = message.trim_end_matches(", <nil>");
                format!("{message}: {advice}")
            }
            404 if self.is_unserved() => {
                "the cluster does not serve this kind; install its CRD first".to_owned()
            }
            404 if self.is_unexplained() => format!(
                "the answer was a 404 that does not show it to be absent, as \
                 from a gateway or an API that is starting: {message}"
            ),
            code @ (429 | 502..=504) => format!("the API server answered {code}: {message}"),
            _ => message.to_owned(),
        }
    }

    fn owner_advice(&self) -> Option<&'static str> {
        let mut rights = OWNER_RIGHTS.into_iter();
        let (_, advice) = rights.find(|(phrase, _)| self.says_any(&[phrase]))?;
        Some(advice)
    }

    /// A token is rotated, a quota is freed, and a terminating namespace or CRD
    /// can be made again.
    fn may_lift(&self) -> bool {
        let mut causes = self.causes.iter();
        let may_lift = self.code == 401
            || (self.code == 403 && self.says_any(&["exceeded quota", "is terminating"]))
            || causes.any(|it| it.reason == "NamespaceTerminating");

        may_lift && !self.is_denial()
    }

    fn has_only(&self, fault: impl Fn(&Cause) -> bool) -> bool {
        self.faults().next().is_some() && self.faults().all(fault)
    }
}

/// A webhook may print a value in Go's syntax, in which no mask would find it.
fn without_values(mut message: &str) -> String {
    let mut kept = String::new();

    while let Some((before, rest)) = message.split_once(INVALID_VALUE) {
        kept += before;
        message = after_value(rest);
    }
    kept + message
}

impl From<Box<Refusal>> for ApplyError {
    fn from(refusal: Box<Refusal>) -> Self {
        refusal.to_error()
    }
}
