//! Reading, storing and deleting the record of a recreate.

use applyd_api::v1::ApplyError;
use applyd_decide::address::Address;
use applyd_decide::error::Detail;
use applyd_decide::intent::Intent;
use applyd_decide::live::Live;
use applyd_decide::migration::hand_back;
use applyd_decide::record::{Bearing, Record};
use applyd_decide::recreate::Recreation;

use super::sender::Sender;
use crate::cluster::{Answer, Session};

/// What came of storing a record.
pub enum Saved {
    /// `is_new` says that no other call can be relying on it.
    Stored { record: Record, is_new: bool },
    /// There is no right to, so the recreate goes on from memory.
    Refused,
    /// The object is no longer the one that was decided on.
    Stale,
}

/// What a recreate that has begun still calls for.
pub enum Unfinished {
    /// The object has to be made from this.
    Creation(Record),
    /// A write to the object has come first, so it has to be read again.
    ReadAgain,
}

/// None if `live` is all that it should be. A record that has served its
/// purpose is deleted.
pub async fn unfinished(
    sender: &mut Sender,
    intent: &Intent,
    live: Option<&Live>,
) -> Result<Option<Unfinished>, ApplyError> {
    if !Record::may_exist(intent, live) {
        return Ok(None);
    }

    let Some(record) = read(sender.session(), intent).await? else {
        return Ok(None);
    };

    match (record.bearing_on(intent, live)?, live) {
        (Bearing::Unfinished | Bearing::Bypassed, _) => {
            sender.recorded = Some(record.object().clone());
            return Ok(Some(Unfinished::Creation(record)));
        }
        (Bearing::Pending, _) => {}
        (Bearing::Finished, _) if intent.is_dry_run() => {}
        (Bearing::Finished, Some(live)) if record.is_growth() => {
            end_growth(sender, intent, &record, live).await?;
            return Ok(Some(Unfinished::ReadAgain));
        }
        (Bearing::Finished, _) => discard(sender, intent, &record).await?,
    }
    Ok(None)
}

/// The record to create the object from, once `ours` has been stored and the
/// object has gone. Another call may have deleted a later version of it.
pub async fn latest(
    session: &Session,
    intent: &Intent,
    ours: Record,
) -> Result<Record, ApplyError> {
    if ours.stored().is_none() {
        return Ok(ours);
    }
    let record = read(session, intent).await?.unwrap_or(ours);

    record.bearing_on(intent, None)?;
    Ok(record)
}

async fn read(session: &Session, intent: &Intent) -> Result<Option<Record>, ApplyError> {
    let address = address(session, intent);

    match session.get(&address).await {
        Ok(stored) => Ok(stored.and_then(Record::parse)),
        Err(refusal) if !refusal.to_error().retryable => Ok(None),
        Err(refusal) => Err(refusal.to_error().about(address.to_name())),
    }
}

/// Creating the object has made all its fields ours. The next apply would remove
/// those that others had set, and so scale it or roll its pods.
async fn end_growth(
    sender: &mut Sender,
    intent: &Intent,
    record: &Record,
    live: &Live,
) -> Result<(), ApplyError> {
    let session = sender.begin_write(intent).await?;

    match session.patch(&hand_back(intent, record, live)).await {
        Ok(_) => discard(sender, intent, record).await,
        Err(refusal) if refusal.is_stale() || refusal.is_absent() => Ok(()),
        Err(refusal) => Err(refusal.into()),
    }
}

pub async fn save(sender: &mut Sender, recreation: &Recreation) -> Result<Saved, ApplyError> {
    let address = address(sender.session(), recreation.intent());

    match try_to_save(sender.session(), &address, recreation).await {
        Ok(saved) => Ok(saved),
        Err(refusal) if refusal.is_stale() => Ok(Saved::Stale),
        // Only a stored record gives the other managers their fields back.
        Err(refusal) if recreation.record().is_growth() => {
            let advice = "grow_claims needs get, create, patch and delete on secrets";
            Err(refusal
                .to_unquoted_error()
                .about(address.to_name())
                .adding(advice))
        }
        Err(refusal) => match recreation.unsaved_warning(&address, &refusal) {
            Some(warning) => {
                sender.notes.push(warning);
                Ok(Saved::Refused)
            }
            None => Err(refusal
                .to_unquoted_error()
                .about("it is not recreated, since its values could not be saved")),
        },
    }
}

async fn try_to_save(
    session: &Session,
    address: &Address,
    recreation: &Recreation,
) -> Answer<Saved> {
    let intent = recreation.intent();
    let present = session.get(address).await?;

    // Another call's record must not give way to an older view of the object.
    if present.is_some() {
        let now = session.get(intent.address()).await?;
        if !now.is_some_and(|now| recreation.holds_for(&now)) {
            return Ok(Saved::Stale);
        }
    }

    let mut record = recreation.record().clone();
    let token = format!("{:016x}", fastrand::u64(..));
    let written = session
        .apply(&record.save(intent, address, present.as_ref(), &token))
        .await?;
    record.saved_as(written.object.into());

    let is_new = present.is_none();
    Ok(Saved::Stored { record, is_new })
}

/// Deletes the record, unless another call has stored its own since.
pub async fn discard(
    sender: &mut Sender,
    intent: &Intent,
    record: &Record,
) -> Result<(), ApplyError> {
    let Some((stored, deletion)) = record.stored() else {
        return Ok(());
    };
    let address = address(sender.session(), intent);

    match sender
        .session()
        .delete(&deletion.request(&address, stored))
        .await
    {
        Ok(_) => Ok(()),
        Err(refusal) if refusal.is_stale() => Ok(()),
        Err(refusal) => {
            let error = refusal.to_unquoted_error().about(address.to_name());
            if error.retryable {
                return Err(error);
            }

            let warning = "the record of its recreate is left behind; delete it";
            sender.notes.push(format!("{warning}. {error}"));
            Ok(())
        }
    }
}

fn address(session: &Session, intent: &Intent) -> Address {
    Record::address(intent, session.default_namespace())
}
