//! Lets a test set the fake's modes, go back in time, and ask what its clients have done.

use std::mem::take;

use crate::access::{Right, User};
use crate::activity::Writes;
use crate::control::ControlError;
use crate::fake::Fake;
use crate::key::Key;
use crate::kinds::ACCOUNTS;

impl Fake {
    /// Returns to the state at start. Only snapshots stay.
    pub fn reset(&self) {
        self.cluster.lock().reset();
    }

    /// The same fake, with [`set_auto_ready`](Self::set_auto_ready) on, and on again after each reset.
    pub fn auto_ready(self) -> Self {
        self.cluster.lock().starts_auto_ready = true;
        self.set_auto_ready(true);
        self
    }

    /// While it is on, workloads become ready, Jobs complete and claims bind by themselves.
    pub fn set_auto_ready(&self, is_on: bool) {
        self.change(|cluster| {
            cluster.auto_ready = is_on;

            let keys = cluster.store.keys().filter(|_| is_on);
            for key in keys.cloned().collect::<Vec<_>>() {
                cluster.make_ready(&key);
            }
        });
    }

    /// Keeps all objects as they are now under a name, in place of what had that name.
    pub fn snapshot(&self, name: &str) {
        let mut cluster = self.cluster.lock();
        let saved = cluster.save();
        cluster.snapshots.insert(name.to_owned(), saved);
    }

    /// Brings back the objects of a snapshot, with their uids, and removes all others.
    pub fn restore(&self, name: &str) -> Result<(), ControlError> {
        let mut cluster = self.cluster.lock();
        let saved = cluster.snapshots.get(name).cloned();
        let saved = saved
            .ok_or_else(|| ControlError::NotFound(format!("there is no snapshot {name:?}")))?;

        cluster.restore(saved);
        Ok(())
    }

    /// Makes the operator under test this ServiceAccount. The operator is whoever calls the tower
    /// service, or uses the current context of the kubeconfig.
    pub fn act_as(&self, namespace: &str, name: &str) -> Result<(), ControlError> {
        let mut cluster = self.cluster.lock();
        let account = cluster.store.get(&Key::new(ACCOUNTS, namespace, name));
        let account = account.ok_or_else(|| {
            ControlError::NotFound(format!(
                "there is no ServiceAccount {name:?} in {namespace:?}"
            ))
        })?;

        cluster.account = Some(User::of_account(&account));
        Ok(())
    }

    /// Makes the operator under test an administrator again.
    pub fn act_as_administrator(&self) {
        self.cluster.lock().account = None;
    }

    /// The writes of all clients since the last call. Those of the fake's own controllers are not among them.
    pub fn take_writes(&self) -> Writes {
        take(&mut self.cluster.lock().activity.writes)
    }

    /// The rights that were used since the last call, sorted, and without the names of objects.
    /// Those of the kubeconfig's administrator, and those that every user has, are not among them.
    pub fn take_rights(&self) -> Vec<Right> {
        Vec::from_iter(take(&mut self.cluster.lock().activity.rights))
    }
}
