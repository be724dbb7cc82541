//! What one test works with: an applyd, its cluster, and names that no other test uses.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use applyd_api::v1::{
    ApplyRequest, DeleteRequest, FinalizeRequest, ObjectRef, Synced, WatchRequest, watch_response,
};
use serde_json::{Value, json};

use crate::applyd::{Applyd, Serve};
use crate::call::Call;
use crate::cluster::Cluster;
use crate::dead_cluster::dead_cluster;
use crate::listener::Listener;
use crate::manifests::{Manifests, reference};
use crate::outcome::Failure;
use crate::plane::ControlPlane;
use crate::sandbox::Sandbox;
use crate::tap::Tap;

/// The field manager of a scene's calls, unless they choose another.
pub const MANAGER: &str = "operator";

/// An applyd process of the test's own, on the fake or on a real control plane.
pub struct Scene<'a> {
    /// The applyd that calls go to.
    pub applyd: Arc<Applyd>,
    /// An administrator's client, at home in `namespace`.
    pub cluster: Cluster,
    /// The kubeconfig of the user that applyd acts as.
    pub kubeconfig: PathBuf,
    /// An empty namespace, which calls default to. Cluster-scoped objects can take their names from it.
    pub namespace: String,
    /// An API group for the test's CRDs.
    pub group: String,
    /// Absent on the fake.
    pub plane: Option<&'a ControlPlane>,
    binary: PathBuf,
    is_first_release: bool,
    /// The process that holds the fake, which a derived scene must keep alive.
    fake: Option<Arc<Applyd>>,
}

impl<'a> Scene<'a> {
    /// On the fake that is embedded in a new process.
    pub fn fake(binary: impl AsRef<Path>) -> Self {
        let start = || {
            let applyd = Serve::new(&binary)?.fake().start()?;
            Self::new(binary.as_ref(), applyd.fake_kubeconfig()?, applyd, None)
        };
        or_panic(start())
    }

    /// On a real control plane, as its administrator.
    pub fn real(binary: impl AsRef<Path>, plane: &'a ControlPlane) -> Self {
        let start = || {
            let applyd = Serve::new(&binary)?
                .kubeconfig(&plane.kubeconfig())
                .start()?;
            Self::new(binary.as_ref(), plane.kubeconfig(), applyd, Some(plane))
        };
        or_panic(start())
    }

    fn new(
        binary: &Path,
        kubeconfig: PathBuf,
        applyd: Applyd,
        plane: Option<&'a ControlPlane>,
    ) -> Result<Self> {
        static SCENES: AtomicU32 = AtomicU32::new(0);
        let namespace = format!("test-{}", SCENES.fetch_add(1, Ordering::Relaxed));
        let cluster = Cluster::connect(&kubeconfig)?.in_namespace(&namespace);
        cluster.create(
            "harness",
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
        );
        let (applyd, group) = (Arc::new(applyd), format!("{namespace}.example.com"));
        let fake = plane.is_none().then(|| applyd.clone());
        Ok(Self {
            applyd,
            cluster,
            kubeconfig,
            namespace,
            group,
            plane,
            binary: binary.into(),
            is_first_release: false,
            fake,
        })
    }

    /// The same scene with another applyd process, which remembers nothing and has these flags.
    pub fn restarted(&self, flags: &[&str]) -> Self {
        self.with_applyd(self.kubeconfig.clone(), flags)
    }

    /// The same scene with an applyd that has nothing but a Role with these rules. On the fake it stays
    /// an administrator.
    pub fn as_user(&self, name: &str, rules: &Value) -> Self {
        match self.plane {
            Some(plane) => {
                self.with_applyd(or_panic(plane.user(&self.namespace, name, rules)), &[])
            }
            None => self.restarted(&[]),
        }
    }

    /// The same scene with an applyd whose requests to the cluster pass through a tap.
    pub fn tapped(&self) -> (Self, Tap) {
        self.tapped_with(&[])
    }

    /// The same with these flags.
    pub fn tapped_with(&self, flags: &[&str]) -> (Self, Tap) {
        let tap = or_panic(Cluster::connect(&self.kubeconfig).and_then(|user| Tap::start(&user)));
        (self.with_applyd(tap.kubeconfig(), flags), tap)
    }

    /// The same scene with an applyd that cannot reach its cluster. `sandbox` holds its kubeconfig.
    pub fn cut_off(&self, sandbox: &Sandbox) -> Self {
        self.with_applyd(dead_cluster(sandbox, json!({})), &[])
    }

    /// The same scene with a build of the first release.
    pub fn with_first_release(&self, binary: impl AsRef<Path>) -> Self {
        Self {
            is_first_release: true,
            ..self.with_process(binary.as_ref(), self.kubeconfig.clone(), &[])
        }
    }

    fn with_applyd(&self, kubeconfig: PathBuf, flags: &[&str]) -> Self {
        self.with_process(&self.binary, kubeconfig, flags)
    }

    fn with_process(&self, binary: &Path, kubeconfig: PathBuf, flags: &[&str]) -> Self {
        let applyd =
            Serve::new(binary).and_then(|serve| serve.kubeconfig(&kubeconfig).args(flags).start());
        Self {
            applyd: Arc::new(or_panic(applyd)),
            cluster: self.cluster.clone(),
            kubeconfig,
            namespace: self.namespace.clone(),
            group: self.group.clone(),
            plane: self.plane,
            binary: binary.into(),
            is_first_release: self.is_first_release,
            fake: self.fake.clone(),
        }
    }

    /// An Apply by [`MANAGER`] in the scene's namespace.
    pub fn apply(&self, manifests: impl Manifests) -> Call<'_, ApplyRequest> {
        let (manifests, namespace) = (manifests.manifests(), self.namespace.clone());
        let request = ApplyRequest {
            manifests,
            namespace,
            field_manager: MANAGER.into(),
            ..Default::default()
        };

        let mut call = Call::new(&self.applyd, request);
        call.is_for_first_release = self.is_first_release;
        call
    }

    /// A Delete in the scene's namespace.
    pub fn delete(&self, manifests: impl Manifests) -> Call<'_, DeleteRequest> {
        let (manifests, namespace) = (manifests.manifests(), self.namespace.clone());
        Call::new(
            &self.applyd,
            DeleteRequest {
                manifests,
                namespace,
                ..Default::default()
            },
        )
    }

    /// A Finalize of the sets that [`MANAGER`] has for this owner.
    pub fn finalize(&self, owner: &Value) -> Call<'_, FinalizeRequest> {
        let request = FinalizeRequest {
            owner: Some(reference(owner)),
            namespace: self.namespace.clone(),
            field_manager: MANAGER.into(),
            ..Default::default()
        };
        Call::new(&self.applyd, request)
    }

    /// A Watch of the sets that [`MANAGER`] has in the scene's namespace, once it is in sync.
    #[track_caller]
    pub fn watch(&self) -> Listener {
        self.watch_with(|_| {})
    }

    /// The same with a change to its request.
    #[track_caller]
    pub fn watch_with(&self, change: impl FnOnce(&mut WatchRequest)) -> Listener {
        let mut listener = self.try_watch(change).expect("the Watch should begin");

        assert_eq!(listener.event(), watch_response::Event::Synced(Synced {}));
        listener
    }

    /// The same, of which nothing is read yet.
    pub fn try_watch(&self, change: impl FnOnce(&mut WatchRequest)) -> Result<Listener, Failure> {
        let mut request = WatchRequest {
            field_manager: MANAGER.into(),
            namespaces: vec![self.namespace.clone()],
            ..Default::default()
        };

        change(&mut request);
        Listener::open(&self.applyd, request)
    }

    /// Names an object in the scene's namespace.
    pub fn reference(&self, object: &Value) -> ObjectRef {
        ObjectRef {
            namespace: self.namespace.clone(),
            ..reference(object)
        }
    }
}

#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}
