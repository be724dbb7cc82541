//! `--prune-previous`.

use std::str::FromStr;

use anyhow::bail;
use applyd_api::v1::PreviousSet;

/// `manager=NAME,set=NAME`, or one of the two.
#[derive(Clone)]
pub struct Previous {
    manager: Option<String>,
    set_name: Option<String>,
}

impl Previous {
    /// A part that was left out is the command's own.
    pub fn beside(&self, own_set_name: &str) -> PreviousSet {
        PreviousSet {
            field_manager: self.manager.clone().unwrap_or_default(),
            set_name: self.set_name.as_deref().unwrap_or(own_set_name).to_owned(),
        }
    }
}

impl FromStr for Previous {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (mut manager, mut set_name) = (None, None);

        for part in text.split(',') {
            match part.split_once('=') {
                Some(("manager", name)) if manager.is_none() && !name.is_empty() => {
                    manager = Some(name.to_owned());
                }
                Some(("set", name)) if set_name.is_none() => set_name = Some(name.to_owned()),
                _ => bail!("write manager=NAME, set=NAME, or both with a comma between them"),
            }
        }
        Ok(Self { manager, set_name })
    }
}
