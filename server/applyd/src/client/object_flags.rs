//! The flags of `apply` and `diff` that name the object, or the kind, that they are for.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use anyhow::{Context, ensure};
use applyd_api::v1::{Manifest, ReadinessRule};

use super::inventory::{Identity, Inventory};
use super::selector::{ObjectSelector, Selector};
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct ObjectFlags {
    /// Apply an object only once others are ready, as in Deployment/web=Job/migrate
    #[arg(long, value_name = "OBJECT=OTHER,...")]
    after: Vec<Relation>,
    /// Roll an object's pods when the data of these ConfigMaps or Secrets changes
    #[arg(long, value_name = "OBJECT=OTHER,...")]
    restart_on: Vec<Relation>,
    /// When an object, or each of a kind, is ready, as in 'Backup=self.status.done'
    #[arg(long, value_name = "OBJECT|KIND=CEL")]
    ready_when: Vec<Criterion>,
    /// When an object, or each of a kind, has failed
    #[arg(long, value_name = "OBJECT|KIND=CEL")]
    failed_when: Vec<Criterion>,
    /// Run this Job or Pod once for each spec, and not again when it is gone
    #[arg(long, value_name = "OBJECT")]
    run_once: Vec<ObjectSelector>,
    /// Grow this StatefulSet's claims with its claim templates, and keep its pods running
    #[arg(long, value_name = "OBJECT")]
    grow_claims: Vec<ObjectSelector>,
    /// As --adopt, for this object alone
    #[arg(long, value_name = "OBJECT")]
    adopt_one: Vec<ObjectSelector>,
}

impl ObjectFlags {
    /// Gives the objects their options, on top of those in `common`, which every file has.
    pub fn assign(
        &self,
        files: Vec<Manifest>,
        common: &Manifest,
        namespace: &str,
        terminal: &Terminal,
    ) -> anyhow::Result<(Vec<Manifest>, Vec<ReadinessRule>)> {
        if self.is_empty() {
            return Ok((files, Vec::new()));
        }

        let inventory = Inventory::read(files, namespace)?;
        let mut options = Options {
            objects: &inventory.objects(),
            common,
            of_objects: HashMap::new(),
            of_kinds: BTreeMap::new(),
        };
        self.fill(&mut options)?;

        let manifests = inventory.into_manifests(&options.of_objects, terminal);
        Ok((manifests, options.of_kinds.into_values().collect()))
    }

    fn is_empty(&self) -> bool {
        let relations = self.after.len() + self.restart_on.len();
        let criteria = self.ready_when.len() + self.failed_when.len();
        let switches = self.run_once.len() + self.grow_claims.len() + self.adopt_one.len();

        relations + criteria + switches == 0
    }

    fn fill(&self, options: &mut Options) -> anyhow::Result<()> {
        let objects = options.objects;

        for relation in &self.after {
            let own = options.of(&relation.object).context("--after")?;
            own.after.extend(relation.others(objects));
        }
        for relation in &self.restart_on {
            let own = options.of(&relation.object).context("--restart-on")?;
            own.restart_on.extend(relation.others(objects));
        }

        for criterion in &self.ready_when {
            options
                .judge(criterion, |it| &mut it.ready_when, |it| &mut it.ready_when)
                .context("--ready-when")?;
        }
        for criterion in &self.failed_when {
            options
                .judge(
                    criterion,
                    |it| &mut it.failed_when,
                    |it| &mut it.failed_when,
                )
                .context("--failed-when")?;
        }

        for object in &self.run_once {
            options.of(object).context("--run-once")?.run_once = true;
        }
        for object in &self.grow_claims {
            options.of(object).context("--grow-claims")?.grow_claims = true;
        }
        for object in &self.adopt_one {
            options.of(object).context("--adopt-one")?.adopt = true;
        }
        Ok(())
    }
}

/// What the flags have said so far.
struct Options<'a> {
    objects: &'a [Identity],
    common: &'a Manifest,
    of_objects: HashMap<Identity, Manifest>,
    /// The service takes only the first rule that fits, so each kind gets one, however it was spelled.
    of_kinds: BTreeMap<String, ReadinessRule>,
}

impl Options<'_> {
    fn of(&mut self, object: &ObjectSelector) -> anyhow::Result<&mut Manifest> {
        let entry = self.of_objects.entry(object.find(self.objects)?.clone());
        Ok(entry.or_insert_with(|| self.common.clone()))
    }

    fn judge(
        &mut self,
        criterion: &Criterion,
        in_manifest: fn(&mut Manifest) -> &mut String,
        in_rule: fn(&mut ReadinessRule) -> &mut String,
    ) -> anyhow::Result<()> {
        let kind = match &criterion.subject {
            Selector::Object(object) => {
                return criterion.put(in_manifest(self.of(object)?), &object.to_string());
            }
            Selector::Kind(kind) => kind,
        };

        for object in kind.find(self.objects)? {
            // Without its dot, a kind of the core group would stand for that kind in any group.
            let kind = format!("{}.{}", object.kind, object.group);
            let rule = self.of_kinds.entry(kind.clone()).or_default();

            rule.kind = kind;
            criterion.put(in_rule(rule), &object.kind)?;
        }
        Ok(())
    }
}

/// `OBJECT=OTHER,...`
#[derive(Clone)]
struct Relation {
    object: ObjectSelector,
    others: Vec<ObjectSelector>,
}

impl Relation {
    /// The service looks them up, as it does for any client.
    fn others(&self, objects: &[Identity]) -> impl Iterator<Item = String> {
        self.others.iter().map(|other| other.spelled_out(objects))
    }
}

impl FromStr for Relation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let form = "write OBJECT=OTHER, such as Deployment/web=Secret/login";
        let (object, others) = text.split_once('=').context(form)?;
        let others = others.split(',').map(str::parse);

        Ok(Self {
            object: object.parse()?,
            others: others.collect::<Result<_, _>>()?,
        })
    }
}

/// `OBJECT=CEL` or `KIND=CEL`.
#[derive(Clone)]
struct Criterion {
    subject: Selector,
    expression: String,
}

impl Criterion {
    fn put(&self, field: &mut String, subject: &str) -> anyhow::Result<()> {
        ensure!(
            field.is_empty() || *field == self.expression,
            "{subject} has two expressions; join them with && or ||"
        );

        field.clone_from(&self.expression);
        Ok(())
    }
}

impl FromStr for Criterion {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let form = "write OBJECT=CEL or KIND=CEL, such as 'Backup/nightly=self.status.done'";
        let (subject, expression) = text.split_once('=').context(form)?;

        // In a bare expression, the first `=` belongs to a comparison.
        let is_comparison = expression.starts_with('=') || subject.ends_with(['!', '<', '>']);
        ensure!(!is_comparison && !expression.trim().is_empty(), form);

        Ok(Self {
            subject: subject.trim().parse()?,
            expression: expression.to_owned(),
        })
    }
}
