//! The way of one write, from its request to its answer.

use http::StatusCode;

use super::request::{Change, Write};
use super::{delete, scale};
use crate::catalog::Typing;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::kinds::lifecycle::{self, Part};
use crate::status::{Result, Status};
use crate::stored::Stored;

pub struct Written {
    pub object: Stored,
    pub created: bool,
}

impl Write<'_> {
    pub fn run(mut self, cluster: &mut Cluster, change: Change) -> Result<Written> {
        let typing = self.resource.typing()?;
        let stored = cluster.store.get(self.key);

        let object = match &stored {
            Some(stored) => self.update(cluster, &typing, stored, change)?,
            None if self.may_create(&change) => {
                let proposal = self.propose(&typing, None, change)?;
                self.commit_new(cluster, &typing, proposal)?
            }
            None => return Err(self.refuse_absent(&typing, change)),
        };

        Ok(Written {
            object,
            created: stored.is_none(),
        })
    }

    fn may_create(&self, change: &Change) -> bool {
        match change {
            _ if self.part != Part::Whole => false,
            Change::Create(_) | Change::Apply(_) => true,
            Change::Replace(_) => lifecycle::is_created_by_replace(self.resource),
            _ => false,
        }
    }

    fn refuse_absent(&mut self, typing: &Typing, change: Change) -> Status {
        // The body of a replace is read before its object is looked for.
        if let (Change::Replace(_), Part::Whole | Part::Status) = (&change, self.part)
            && let Err(refusal) = self.propose(typing, None, change)
            && refusal.code == StatusCode::BAD_REQUEST
        {
            return refusal;
        }

        self.resource.not_found(&self.key.name)
    }

    fn update(
        &mut self,
        cluster: &mut Cluster,
        typing: &Typing,
        stored: &Stored,
        change: Change,
    ) -> Result<Stored> {
        let live = self.resource.view(stored)?;

        if self.part == Part::Scale {
            let wanted = self.propose_scale(&live, change)?;
            let parent = self.commit_change(cluster, typing, wanted, &live)?;
            return Ok(scale::view(self.resource, &parent).into());
        }

        let proposal = self.propose(typing, Some(&live), change)?;
        let object = self.commit_change(cluster, typing, proposal.object, &live)?;

        let is_gone =
            live.has("metadata.deletionTimestamp") && delete::is_released(self.key, &object);
        if !is_gone {
            return Ok(object);
        }

        // The write that drops the last finalizer is answered with an object
        // that was never stored.
        let mut answer = object.into_value();
        for (field, value) in proposal.hollow_metadata {
            answer.set_if_absent(&format!("metadata.{field}"), value);
        }

        Ok(answer.into())
    }
}
