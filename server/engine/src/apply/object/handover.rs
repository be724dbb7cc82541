//! The writes of a takeover: the new ownership, the apply, and on failure the old ownership again.

use applyd_merge::{ManagedFields, Path, Schema, Step};
use serde_json::{Value, json};

use super::{
    attempt::{Attempt, Guard, Outcome, Setback},
    judge::Judge,
    takeover::Takeover,
};
use crate::{
    cluster::{Address, Answer, PatchType, Write, Written},
    object::{Object, pointer_to},
    removal::ROUNDS,
};

impl Attempt {
    /// Carries out a previewed takeover, and then the apply.
    pub async fn take_over(&mut self, takeover: Takeover) -> Result<Outcome, Setback> {
        self.uninterrupted(|mut attempt| async move {
            let ended = attempt.take_over_and_apply(&takeover).await;
            (attempt, ended)
        })
        .await
    }

    async fn take_over_and_apply(&mut self, takeover: &Takeover) -> Result<Outcome, Setback> {
        let Some(original) = self.live.clone() else {
            return Err(Setback::Raced);
        };
        // The caller's own resourceVersion holds for the first write, which then moves it.
        if !self.body.resource_version().is_empty() {
            self.guard = Guard::Version;
        }
        let applied = async {
            self.live = Some(self.set_owners(&original, &takeover.owners).await?);
            self.empty_containers(takeover).await?;
            self.negotiate(Judge::Server { dry_run: false }).await
        };
        let setback = match applied.await {
            Ok(outcome) => {
                return Ok(Outcome {
                    rewrote_owners: true,
                    ..outcome
                });
            }
            Err(setback) => setback,
        };
        if let Err(refusal) = self.undo(&original, takeover).await {
            let reason = refusal.to_error().message;
            self.warnings.push(format!(
                "the fields that were taken over could not be handed back: {reason}"
            ));
        }
        Err(setback)
    }

    async fn empty_containers(&mut self, takeover: &Takeover) -> Result<(), Setback> {
        let Some(live) = self.live.as_ref().filter(|_| !takeover.emptied.is_empty()) else {
            return Ok(());
        };
        let emptied = takeover.emptied.iter().map(|(path, empty)| (path, empty));
        let answer = self.replace_values(live, emptied.collect()).await;
        self.live = Some(self.accept(answer)?);
        Ok(())
    }

    async fn undo(&self, original: &Value, takeover: &Takeover) -> Answer<()> {
        let mut rounds = 1..ROUNDS;
        loop {
            match self.undo_once(original, takeover).await {
                Err(refusal) if refusal.is_stale() && rounds.next().is_some() => {}
                answer => return answer,
            }
        }
    }

    /// Values first: the patch that puts them back makes its sender their owner.
    async fn undo_once(&self, original: &Value, takeover: &Takeover) -> Answer<()> {
        let (address, schema) = (self.work.address.object(), &self.work.schema);
        let live = self
            .session
            .get(&address)
            .await?
            .filter(|live| live.uid() == original.uid());
        let Some(mut live) = live else { return Ok(()) };
        let Some(owners) = takeover.undone(&self.work.manager, &original.owners(), live.owners())
        else {
            return Ok(());
        };
        let still_empty = takeover
            .emptied
            .iter()
            .filter(|(path, empty)| schema.get(&live, path) == Some(empty));
        let lost: Vec<_> = still_empty
            .filter_map(|(path, _)| Some((path, schema.get(original, path)?)))
            .collect();
        if !lost.is_empty() {
            live = self.replace_values(&live, lost).await?.object;
        }
        self.patch_guarded(&address, &live, vec![owners_operation(&owners)])
            .await
            .map(drop)
    }

    async fn replace_values(&self, live: &Value, values: Vec<(&Path, &Value)>) -> Answer<Written> {
        let operations = values.into_iter().filter_map(|(path, value)| {
            Some(json!({"op": "replace", "path": pointer(&self.work.schema, live, path)?, "value": value}))
        });
        self.patch_guarded(&self.work.address, live, operations.collect())
            .await
    }

    async fn set_owners(&mut self, live: &Value, owners: &ManagedFields) -> Result<Value, Setback> {
        // A write to a subresource cannot change managedFields.
        let answer = self
            .patch_guarded(
                &self.work.address.object(),
                live,
                vec![owners_operation(owners)],
            )
            .await;
        self.accept(answer)
    }

    /// Replacing the resourceVersion makes a lost race a 409, where a `test` would be an opaque 422.
    async fn patch_guarded(
        &self,
        address: &Address,
        live: &Value,
        mut operations: Vec<Value>,
    ) -> Answer<Written> {
        operations.push(
            json!({"op": "replace", "path": "/metadata/resourceVersion", "value": live.resource_version()}),
        );
        let write = Write {
            manager: &self.work.manager.name,
            dry_run: false,
        };
        self.session
            .patch(address, PatchType::Json, &operations.into(), write)
            .await
    }
}

fn owners_operation(owners: &ManagedFields) -> Value {
    // The server takes an empty list for "no change", and one empty entry for "none".
    let value = if owners.entries.is_empty() {
        json!([{}])
    } else {
        owners.to_value()
    };
    json!({"op": "add", "path": "/metadata/managedFields", "value": value})
}

fn pointer(schema: &Schema, object: &Value, path: &Path) -> Option<String> {
    let (Some(parent), Some(last)) = (path.parent(), path.steps().last()) else {
        return Some(String::new());
    };
    let key = match last {
        Step::Field(name) => name.clone(),
        _ => {
            let item = schema.get(object, path)?;
            schema
                .get(object, &parent)?
                .items()
                .iter()
                .position(|other| other == item)?
                .to_string()
        }
    };
    Some(pointer_to(&pointer(schema, object, &parent)?, &key))
}
