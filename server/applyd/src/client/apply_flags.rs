//! The flags of `apply`, `diff` and `rbac`, and the request that they stand for.

use anyhow::Context;
use applyd_api::v1::{
    ApplyRequest, FieldPolicy, FieldRule, Manifest, OwnerEvent, Prune, Recreate, TakeOver,
};

use super::connection::{Cluster, Connection};
use super::files::{Files, refuse_blanks, refuse_other_namespaces};
use super::kubectl_flags::{Cascade, DEFAULT_MANAGER};
use super::object_flags::ObjectFlags;
use super::object_name::ObjectName;
use super::owner::Owner;
use super::previous_set::Previous;
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct ApplyFlags {
    #[command(flatten)]
    flags: RequestFlags<Owner>,
    #[command(flatten)]
    cluster: Cluster,
}

// `O` is how the command takes `--owner`.
#[derive(clap::Args)]
#[command(mut_arg("filename", |files| files.required_unless_present("prune_allow_empty")))]
pub struct RequestFlags<O: clap::Args> {
    #[command(flatten)]
    files: Files,
    /// Apply to this subresource: status or scale
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,
    /// Create the objects that are absent, and leave the others alone
    #[arg(long)]
    create_only: bool,
    /// Send every apply to the API server, even one that is known to change nothing
    #[arg(long)]
    always_send: bool,
    /// The resourceVersion at which you last saw the one object; it can save a read
    #[arg(long, value_name = "VERSION")]
    observed_resource_version: Option<String>,
    /// Run the hooks in the output of `helm template` when Helm would
    #[arg(long, requires = "prune")]
    helm_hooks: bool,
    /// Every apply is server-side, so this is only for scripts written for kubectl
    #[arg(long = "server-side", hide = true)]
    _server_side: bool,
    #[command(flatten, next_help_heading = "Options of one object")]
    objects: ObjectFlags,
    #[command(flatten, next_help_heading = "Sharing fields")]
    sharing: Sharing,
    #[command(flatten, next_help_heading = "Owning objects")]
    owning: Owning<O>,
    #[command(flatten, next_help_heading = "Deleting")]
    deleting: Deleting,
    #[command(flatten, next_help_heading = "Triggering a watch")]
    triggering: Triggering,
}

#[derive(clap::Args)]
struct Sharing {
    /// The name under which the fields are owned
    #[arg(long, value_name = "NAME", default_value = DEFAULT_MANAGER)]
    field_manager: String,
    /// Take the fields that other managers have set to other values
    #[arg(long)]
    force_conflicts: bool,
    /// Keep this field's live value, if it has one; a path such as .spec.replicas
    #[arg(long, value_name = "PATH")]
    keep_live: Vec<String>,
    /// On a conflict, leave this field to its owner
    #[arg(long, value_name = "PATH")]
    yield_field: Vec<String>,
    /// On a conflict, take this field
    #[arg(long, value_name = "PATH")]
    force_field: Vec<String>,
    /// Take over this manager's fields, and remove those that the files lack; 'kubectl*' is a prefix
    #[arg(long, value_name = "MANAGER")]
    migrate_from: Vec<String>,
    /// List the fields that other managers have added
    #[arg(long)]
    report_drift: bool,
}

#[derive(clap::Args)]
struct Owning<O: clap::Args> {
    #[command(flatten)]
    owner: O,
    /// The owner's generation that the files were made from. With --prune, refused after a later one
    #[arg(long, value_name = "NUMBER", requires = "owner", value_parser = clap::value_parser!(i64).range(0..))]
    owner_generation: Option<i64>,
    /// With --owner or --prune, accept existing objects that belong to nobody
    #[arg(long)]
    adopt: bool,
    /// Never prune or garbage-collect these objects
    #[arg(long)]
    retain: bool,
    /// Record Kubernetes Events on the owner, for what is written or fails
    #[arg(long, requires = "owner")]
    record_events: bool,
    /// Record this Event too
    #[arg(long, value_name = "REASON=MESSAGE", requires = "record_events", value_parser = event)]
    event: Vec<OwnerEvent>,
    /// The same, as a Warning
    #[arg(long, value_name = "REASON=MESSAGE", requires = "record_events", value_parser = event)]
    warning_event: Vec<OwnerEvent>,
    /// Make a foreground deletion of the owner wait for the objects
    #[arg(long, requires = "owner")]
    block_owner_deletion: bool,
    /// Put this finalizer on the owner, if an object cannot refer to it
    #[arg(long, value_name = "NAME", requires_all = ["owner", "prune"])]
    finalizer: Option<String>,
    /// Adopt what this manager has made for the owner, and prune what the files lack of it
    #[arg(long, value_name = "MANAGER", requires_all = ["owner", "prune"])]
    take_over: Vec<String>,
    /// Also prune what it has left of this kind, such as Ingress.networking.k8s.io
    #[arg(long, value_name = "KIND.GROUP", requires = "take_over")]
    take_over_kind: Vec<String>,
}

#[derive(clap::Args)]
struct Deleting {
    /// Delete what an earlier apply of this set held and this one does not
    #[arg(long)]
    prune: bool,
    /// The name of the set; required with --prune unless there is an --owner
    #[arg(long, value_name = "NAME", requires = "prune")]
    set_name: Option<String>,
    /// Accept an apply of no objects, which prunes the whole set
    #[arg(long, requires = "prune")]
    prune_allow_empty: bool,
    /// Also prune claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims
    #[arg(long, requires = "prune")]
    prune_allow_data_loss: bool,
    /// Take over the set under a former name; a part that is left out is this command's own
    #[arg(long, value_name = "manager=NAME,set=NAME", requires = "prune")]
    prune_previous: Vec<Previous>,
    /// Prune only once every object is ready
    #[arg(long, requires = "prune")]
    prune_when_ready: bool,
    /// Prune first what is in the way of an object of the files
    #[arg(long, requires = "prune")]
    prune_blockers_first: bool,
    /// Delete an object and create it again when only an immutable field is in the way
    #[arg(long)]
    recreate: bool,
    /// Also recreate claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims
    #[arg(long, requires = "recreate")]
    recreate_allow_data_loss: bool,
    /// What becomes of a recreated object's dependents [default: background]
    #[arg(long, value_name = "MODE", requires = "recreate")]
    cascade: Option<Cascade>,
}

#[derive(clap::Args)]
struct Triggering {
    /// An object that the files were made from, in the namespace of -n; any change of it triggers
    #[arg(long, value_name = "OBJECT", requires = "prune")]
    reads: Vec<ObjectName>,
    /// A field whose change triggers, whoever sets it; a path such as .status.loadBalancer
    #[arg(long, value_name = "PATH", requires = "prune")]
    watch_field: Vec<String>,
}

impl ApplyFlags {
    /// Reads the files, and only then connects.
    pub async fn prepare(self, terminal: &Terminal) -> anyhow::Result<(Connection, ApplyRequest)> {
        let (owner, namespace) = (self.flags.owner(), &self.cluster.namespace);
        let mut request = self.flags.request(namespace, terminal)?;

        let mut connection = self.cluster.connect().await?;
        request.owner = owner.resolve(&mut connection, namespace).await?;
        Ok((connection, request))
    }
}

impl<O: clap::Args> RequestFlags<O> {
    pub fn owner(&self) -> &O {
        &self.owning.owner
    }

    /// The request, but for its owner.
    pub fn request(&self, namespace: &str, terminal: &Terminal) -> anyhow::Result<ApplyRequest> {
        let Self {
            sharing,
            owning,
            deleting,
            triggering,
            ..
        } = self;
        let common = Manifest {
            subresource: self.subresource.clone().unwrap_or_default(),
            rules: sharing.rules(),
            create_only: self.create_only,
            retain: owning.retain,
            recreate: deleting.recreate(),
            observed_resource_version: self.observed_resource_version.clone().unwrap_or_default(),
            watch_fields: triggering.watch_field.clone(),
            ..Manifest::default()
        };

        let files = self.files.read(&common)?;
        refuse_other_namespaces(&files, namespace)?;
        if deleting.prune().is_some_and(|prune| !prune.allow_empty) {
            refuse_blanks(&files)?;
        }
        let (manifests, readiness_rules) =
            self.objects.assign(files, &common, namespace, terminal)?;

        let reads = triggering.reads.iter().map(|it| it.within(namespace));
        Ok(ApplyRequest {
            manifests,
            field_manager: sharing.field_manager.clone(),
            force: sharing.force_conflicts,
            owner_generation: owning.owner_generation.unwrap_or_default(),
            reads: reads.collect(),
            namespace: namespace.to_owned(),
            adopt: owning.adopt,
            migrate_from: sharing.migrate_from.clone(),
            prune: deleting.prune(),
            always_send: self.always_send,
            report_drift: sharing.report_drift,
            readiness_rules,
            helm_hooks: self.helm_hooks,
            record_events: owning.record_events,
            events: owning.events(),
            block_owner_deletion: owning.block_owner_deletion,
            take_over: owning.take_over(),
            finalizer: owning.finalizer.clone().unwrap_or_default(),
            ..ApplyRequest::default()
        })
    }
}

impl Sharing {
    fn rules(&self) -> Vec<FieldRule> {
        let policies = [
            (FieldPolicy::KeepLive, &self.keep_live),
            (FieldPolicy::Yield, &self.yield_field),
            (FieldPolicy::Force, &self.force_field),
        ];
        let rule = |policy: FieldPolicy| {
            move |path: &String| FieldRule {
                path: path.clone(),
                policy: policy.into(),
            }
        };
        policies
            .into_iter()
            .flat_map(|(policy, paths)| paths.iter().map(rule(policy)))
            .collect()
    }
}

impl<O: clap::Args> Owning<O> {
    fn events(&self) -> Vec<OwnerEvent> {
        let warnings = self.warning_event.iter().map(|event| OwnerEvent {
            warning: true,
            ..event.clone()
        });

        self.event.iter().cloned().chain(warnings).collect()
    }

    fn take_over(&self) -> Option<TakeOver> {
        (!self.take_over.is_empty()).then(|| TakeOver {
            managers: self.take_over.clone(),
            kinds: self.take_over_kind.clone(),
        })
    }
}

fn event(text: &str) -> anyhow::Result<OwnerEvent> {
    let form = "write REASON=MESSAGE, such as 'Upgraded=now at version 2'";
    let (reason, message) = text.split_once('=').context(form)?;

    Ok(OwnerEvent {
        reason: reason.to_owned(),
        message: message.to_owned(),
        warning: false,
    })
}

impl Deleting {
    fn prune(&self) -> Option<Prune> {
        let set_name = self.set_name.as_deref().unwrap_or_default();
        let previous = self.prune_previous.iter().map(|it| it.beside(set_name));

        self.prune.then(|| Prune {
            enabled: true,
            set_name: set_name.to_owned(),
            allow_empty: self.prune_allow_empty,
            allow_data_loss: self.prune_allow_data_loss,
            previous: previous.collect(),
            when_ready: self.prune_when_ready,
            blockers_first: self.prune_blockers_first,
        })
    }

    fn recreate(&self) -> Option<Recreate> {
        self.recreate.then_some(Recreate {
            enabled: true,
            orphan_dependents: self.cascade == Some(Cascade::Orphan),
            allow_data_loss: self.recreate_allow_data_loss,
        })
    }
}
