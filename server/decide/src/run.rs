//! `run_once`: a Job or Pod runs once for each content.
//!
//! - The object carries the hash of its content, and a record lists the hashes
//!   that have succeeded.
//! - A Job gets its TTL only once its success is in the record. So it never
//!   goes with its outcome unseen, and one that failed stays to say why.
//! - A Job is created suspended, and started only if the record, as it is read
//!   after that, lacks its content. So a create that lands late runs nothing.
//!
//! Clusters hold the annotation, the record and the form of the hash.

use applyd_api::v1::{ApplyError, Recreate};
use serde_json::{Value, json};

use crate::bookkeeping;
use crate::deletion::Deletion;
use crate::digest::{stable_hash, without_nulls};
use crate::identity::JOB;
use crate::item::Item;
use crate::live::Live;
use crate::object::Object;
use crate::ownership::has_marks;
use crate::readiness::has_succeeded;
use crate::request::ApplyOptions;

const RUN: &str = "applyd.io/run-hash";
const KEY: &str = "succeeded";
const TTL: [&str; 2] = ["spec", "ttlSecondsAfterFinished"];
const SUSPEND: [&str; 2] = ["spec", "suspend"];
/// The record forgets the oldest content past this many.
const MOST_RECORDED: usize = 1000;

/// What to do next. After any step but the last, both objects are read again.
#[derive(Debug)]
pub enum Step {
    /// Apply this record.
    Record(Item),
    /// Apply this, which is suspended if it can be.
    Create(Item),
    /// Delete the object, if this passes as a dry run.
    Replace(Item),
    /// Delete the object, which a late create has made.
    Discard,
    /// The last step: apply this.
    Apply(Item),
    /// The last step: it has run, and is left as it is or absent.
    Done,
    /// The last step: nothing can be done, for this reason.
    Wait(&'static str),
}

/// One object with `run_once`.
pub struct Run<'a> {
    call: &'a ApplyOptions,
    item: &'a Item,
    content: String,
}

impl<'a> Run<'a> {
    /// For `item` of `call`.
    pub fn new(call: &'a ApplyOptions, item: &'a Item) -> Self {
        let mut manifest = json!({"spec": without_nulls(&item.object["spec"])});
        manifest.take_at(&TTL);
        manifest.take_at(&SUSPEND);

        // Helm runs a hook for each revision, changed or not.
        let revision = item.hook.as_ref().map_or("", |hook| &hook.revision);
        Self {
            call,
            item,
            content: stable_hash(&json!([manifest["spec"], revision])),
        }
    }

    /// `record` must have been read after `live`: it is written before the Job
    /// can go.
    pub fn next(&self, live: Option<&Live>, record: Option<&Live>) -> Result<Step, ApplyError> {
        let recorded = record.map_or("", |it| it["data"][KEY].text());
        let mut succeeded: Vec<&str> = recorded.split_whitespace().collect();
        let mark = live.and_then(|live| live.annotation(RUN));

        let is_news = |mark: &&str| !succeeded.contains(mark);
        let news = mark.filter(|_| live.is_some_and(|it| has_succeeded(it)));
        let news = news.filter(is_news);

        // Applying it also shows whether a record with other marks is ours.
        let is_unmarked = record.is_some_and(|it| !has_marks(self.call, self.item, it));
        if news.is_some() || is_unmarked {
            succeeded.extend(news);
            return self.record(record, &succeeded).map(Step::Record);
        }
        Ok(self.after_recording(live, succeeded.contains(&self.content.as_str())))
    }

    /// The step of a dry run, which cannot read again what it has written.
    pub fn next_without_writing(&self, live: Option<&Live>, record: Option<&Live>) -> Step {
        let recorded = record.map_or("", |it| it["data"][KEY].text());
        let has_just_run = live.is_some_and(|it| self.is_current(it) && has_succeeded(it));
        let has_run = has_just_run || recorded.split_whitespace().any(|it| it == self.content);

        match self.after_recording(live, has_run) {
            Step::Create(_) => Step::Apply(self.started(None)),
            Step::Discard => Step::Done,
            step => step,
        }
    }

    /// For an object without a mark, whose spec turns out to be another.
    pub fn replacement(&self) -> Item {
        let recreate = Recreate {
            enabled: true,
            ..Recreate::default()
        };

        let item = self.started(None);
        item.with_options(|options| options.recreate = Some(recreate))
    }

    /// The step for an object whose content is another.
    pub fn replace(&self, live: &Live) -> Step {
        let status = &live["status"];
        let mut init_containers = status["initContainerStatuses"].items().iter();
        let is_running = status["phase"] == "Running"
            || status["ready"].as_i64() > Some(0)
            || init_containers.any(|it| it["state"]["running"].is_object());

        // One that cannot even start, as with a bad image, would never end.
        if is_running {
            return Step::Wait("an earlier run of it has not finished");
        }
        Step::Replace(self.replacement())
    }

    /// How `live` is deleted. Its successor must not start beside its pods.
    pub fn deletion(live: &Live) -> Deletion {
        Deletion {
            awaits_dependents: live["status"]["active"].as_i64() > Some(0),
            ..Deletion::OF_THIS_VERSION
        }
    }

    /// Whether `live` says what it was made from.
    pub fn is_marked(live: &Live) -> bool {
        live.annotation(RUN).is_some()
    }

    /// Whether an apply has found a success that `before` did not show as ours.
    pub fn shows_success(&self, before: Option<&Live>, after: &Live) -> bool {
        let shows = |it: &Live| self.is_current(it) && has_succeeded(it);
        shows(after) && !before.is_some_and(shows)
    }

    fn after_recording(&self, live: Option<&Live>, has_run: bool) -> Step {
        let Some(live) = live else {
            return if has_run {
                Step::Done
            } else {
                Step::Create(self.suspended())
            };
        };
        let is_current = self.is_current(live);

        match (has_run, live.is_terminating()) {
            (true, false) if is_current && has_succeeded(live) => {
                Step::Apply(self.marked(Some(live)))
            }
            (true, false) if is_current && live["spec"]["suspend"] == true => Step::Discard,
            (true, _) => Step::Done,
            (false, true) => Step::Wait("an earlier run of it is being deleted"),
            (false, false) if is_current => Step::Apply(self.started(Some(live))),
            (false, false) if self.may_be_current(live) => Step::Apply(self.started(Some(live))),
            (false, false) => self.replace(live),
        }
    }

    fn is_current(&self, live: &Live) -> bool {
        live.annotation(RUN) == Some(&self.content)
    }

    /// Without a mark, only the server can tell whether it has our spec, by
    /// refusing another. But it lets a Pod's images change.
    fn may_be_current(&self, live: &Live) -> bool {
        let has_our_images = ["containers", "initContainers"].into_iter().all(|list| {
            let images = |pod: &'_ Value| {
                Vec::from_iter(
                    pod["spec"][list]
                        .items()
                        .iter()
                        .map(|it| it["image"].clone()),
                )
            };
            images(live) == images(&self.item.object)
        });

        !Self::is_marked(live) && self.item.hook.is_none() && has_our_images
    }

    fn record(&self, stored: Option<&Live>, succeeded: &[&str]) -> Result<Item, ApplyError> {
        let latest = &succeeded[succeeded.len().saturating_sub(MOST_RECORDED)..];
        let data = json!({"object": self.item.name.to_string(), KEY: latest.join("\n")});

        let address = bookkeeping::runs_of(self.item);
        bookkeeping::item(address, stored, data, &self.item.options)
    }

    fn suspended(&self) -> Item {
        // It must not change a Job that another call has started meanwhile.
        let mut item = self.started(None).with_options(|it| it.create_only = true);

        if item.name.kind.group_kind() == JOB
            && let Some(spec) = item.object.map_at(&["spec"])
        {
            spec.insert("suspend".to_owned(), true.into());
        }
        item
    }

    fn started(&self, live: Option<&Live>) -> Item {
        let mut item = self.marked(live);
        item.object.take_at(&TTL);
        item
    }

    /// With the uid of `live`, so that it can never create another.
    fn marked(&self, live: Option<&Live>) -> Item {
        let mut item = self.item.with_options(|options| {
            options.create_only = false;
            options.recreate = None;
        });
        item.observed_resource_version.clear();

        item.object.set_annotation(RUN, Some(self.content.clone()));
        if let Some(live) = live {
            item.object.set_metadata("uid", live.uid());
        }
        item
    }
}
