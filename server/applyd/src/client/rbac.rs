//! `applyd rbac`. It asks no service and no cluster.

mod catalog;

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use applyd_api::v1::{ApplyRequest, Manifest, ObjectRef};
use applyd_decide::address::{Collection, Resource};
use applyd_decide::identity::{Kind, parse_group_kind};
use applyd_decide::item::Item;
use applyd_decide::order::Outsiders;
use applyd_decide::request::ApplyOptions;
use applyd_decide::rights::{Needs, Uses};
use applyd_decide::{ownership, plan};
use applyd_fake::{Right, smallest_roles};
use applyd_manifest::{Limits, to_yaml};

use self::catalog::Catalog;
use super::apply_flags::RequestFlags;
use super::files::Files;
use super::kubectl_flags::Waiting;
use super::object_name::ObjectName;
use super::terminal::{Line, PLAIN, Terminal};

const RBAC: &str = "rbac.authorization.k8s.io";
/// Stands for the namespace that the Role is later applied in.
const UNNAMED: &str = "the-namespace-of-the-role";

#[derive(clap::Args)]
pub struct Rbac {
    /// The name of the roles [default: the field manager's]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The namespace of the owner, and of objects that name none [default: left out of the Role]
    #[arg(short, long, default_value = "", hide_default_value = true)]
    namespace: String,
    /// Print one ClusterRole, for owners in any namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// A file or folder with the CRDs of kinds that are not built in. They are not applied
    #[arg(long, value_name = "PATH")]
    crd: Vec<PathBuf>,
    /// The caller keeps a Watch open
    #[arg(long, requires = "prune")]
    watch: bool,
    /// The caller applies its owner's status
    #[arg(long, requires = "owner")]
    status: bool,
    /// The caller calls Finalize; --finalizer implies it
    #[arg(long, requires_all = ["owner", "prune"])]
    finalize: bool,
    /// The cluster checks who changes owner references, as OpenShift does
    #[arg(long)]
    openshift: bool,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    flags: RequestFlags<OwnerKind>,
}

#[derive(clap::Args)]
#[group(skip)]
struct OwnerKind {
    /// The owner's kind: the file of its CRD, KIND.GROUP, or an object as for apply
    #[arg(long, value_name = "FILE|KIND|OBJECT")]
    owner: Option<String>,
}

impl Rbac {
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let mut request = self.flags.request(&self.namespace, terminal)?;
        request.wait = self.waiting.wait()?;

        let mut catalog = Catalog::built_in().await?;
        catalog.define(request.manifests.clone())?;
        catalog.define(Files::of(self.crd.clone()).read(&Manifest::default())?)?;
        let owner = self.flags.owner().find(&mut catalog)?;

        let (call, items) = self.plan(request, owner.as_ref(), &catalog)?;
        let rights = self.rights(&call, &items, owner.map(|it| it.0), &catalog)?;

        if items.iter().any(|it| it.name.kind.group == RBAC) {
            terminal.warning(
                "whoever applies a role or a binding must also hold the rights that it grants",
            );
        }
        for mut role in smallest_roles(self.name.as_ref().unwrap_or(&call.manager), &rights) {
            if let Some(metadata) = role["metadata"].as_object_mut() {
                metadata.retain(|key, value| key != "namespace" || value != UNNAMED);
            }
            let text = format!("---\n{}", to_yaml(&role));
            terminal.print(text.lines().map(|line| Line::new(PLAIN, line)));
        }
        Ok(())
    }

    /// Reads the request as the service would.
    fn plan(
        &self,
        mut request: ApplyRequest,
        owner: Option<&(Arc<Resource>, String)>,
        catalog: &Catalog,
    ) -> anyhow::Result<(ApplyOptions, Vec<Arc<Item>>)> {
        if request.namespace.is_empty() {
            UNNAMED.clone_into(&mut request.namespace);
        }
        request.owner = owner.map(|(resource, name)| ObjectRef {
            api_version: resource.kind.api_version(),
            kind: resource.kind.name.clone(),
            namespace: Collection::new(Arc::clone(resource), &request.namespace).namespace,
            name: name.clone(),
            uid: "any".to_owned(),
            ..ObjectRef::default()
        });

        let items = plan::read(take(&mut request.manifests), Limits::default())?;
        let call = ApplyOptions::parse(request, UNNAMED)?;
        let resources = catalog.find_all(items.iter().map(|it| &it.name.kind))?;
        let items = plan::arrange(items, &resources, &call.namespace, Outsiders::Refuse)?;

        plan::check_options(&call, &items)?;
        ownership::check_reach(&call, &items)?;
        Ok((call, items.into_iter().map(Arc::new).collect()))
    }

    fn rights(
        &self,
        call: &ApplyOptions,
        items: &[Arc<Item>],
        owner: Option<Arc<Resource>>,
        catalog: &Catalog,
    ) -> anyhow::Result<Vec<Right>> {
        let mut needs = Needs {
            call,
            items,
            owner: owner.map(|it| Collection::new(it, &call.namespace)),
            reads: Vec::new(),
            leftover_kinds: Vec::new(),
            uses: Uses {
                watch: self.watch,
                status: self.status,
                finalize: self.finalize || call.finalizer.is_some(),
                openshift: self.openshift,
            },
        };
        for name in call.reads.iter().map(|it| &it.name) {
            let resource = catalog.find(name.kind.group_kind())?;
            needs.reads.push(Collection::new(resource, &name.namespace));
        }
        for (group, kind) in call.take_over.iter().flat_map(|it| &it.kinds) {
            needs.leftover_kinds.push(catalog.find((group, kind))?);
        }

        let rights = needs.rights()?.into_iter().map(|it| Right {
            namespace: if self.all_namespaces {
                String::new()
            } else {
                it.namespace
            },
            group: it.group,
            resource: it.resource,
            verb: it.verb.to_owned(),
            ..Right::default()
        });
        Ok(rights.collect())
    }
}

impl OwnerKind {
    /// Its resource, and a name for it.
    fn find(&self, catalog: &mut Catalog) -> anyhow::Result<Option<(Arc<Resource>, String)>> {
        let Some(text) = &self.owner else {
            return Ok(None);
        };
        let form = "--owner takes the file of a CRD, KIND.GROUP, or APIVERSION/KIND/NAME";
        let mut name = "the-owner".to_owned();

        let resource = if Path::new(text).is_file() {
            let mut files = Files::of(vec![text.into()]).read(&Manifest::default())?;
            catalog.define_one(files.pop().context(form)?)?
        } else if let Ok(object) = text.parse::<ObjectName>() {
            let object = object.within("");
            name = object.name;
            catalog.find(Kind::parse(&object.api_version, &object.kind)?.group_kind())?
        } else {
            let (group, kind) = parse_group_kind(text).context(form)?;
            ensure!(
                kind.starts_with(char::is_uppercase),
                "there is no {text}; {form}"
            );
            catalog.find((&group, &kind))?
        };
        Ok(Some((resource, name)))
    }
}
