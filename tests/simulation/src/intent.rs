//! What an operator wants of its members.

use std::collections::BTreeMap;
use std::fmt;

use applyd_api::v1::{FieldPolicy, FieldRule, Manifest, Recreate};
use serde_json::{Value, json};

use crate::api::{GROUP_VERSION, Object};
use crate::member::Member;
use crate::options::Options;

/// Few, so that an intent often returns to an earlier one. They are base64.
pub const VALUES: [&str; 3] = ["val0", "val1", "val2"];

#[derive(Clone, Copy, PartialEq)]
pub struct Wish {
    pub value: &'static str,
    pub retain: bool,
    /// The object is immutable, and is recreated to change its value.
    pub recreate: bool,
}

/// What one generation of the owner asks for.
#[derive(Clone, Default)]
pub struct Intent {
    pub members: BTreeMap<Member, Wish>,
    pub allow_data_loss: bool,
    /// It names the Widget, which is not among its members, by its status alone.
    pub writes_status: bool,
    /// That of the Database's claims, in GiB. It never falls from one to the next.
    pub size: u32,
}

impl Intent {
    pub fn names(&self, member: Member) -> bool {
        self.members.contains_key(&member) || self.names_only_status(member)
    }

    pub fn names_only_status(&self, member: Member) -> bool {
        self.writes_status && member == Member::Widget
    }

    /// Whether `object` has what is wished for this member.
    pub fn is_met_by(&self, member: Member, object: &Value) -> bool {
        let wish = self.members.get(&member);

        wish.is_some_and(|it| it.value == member.value_in(object))
            && (member != Member::Database || object.size() == self.size)
    }

    /// Whether hooks take the two for the same manifests. A Secret's data does
    /// not count, since a chart may draw it anew each time.
    pub fn is_same_release(&self, other: &Self) -> bool {
        let values = |intent: &Self| {
            let wishes = intent.members.iter();
            Vec::from_iter(
                wishes.map(|(it, wish)| (*it, (*it != Member::Login).then_some(wish.value))),
            )
        };

        values(self) == values(other) && (self.size == other.size || !self.names(Member::Database))
    }

    pub fn restart_sources(&self) -> impl Iterator<Item = Member> {
        let members = self.members.keys().copied();
        members.filter(|it| it.restarts_database())
    }

    pub fn manifests(&self, generated: usize, options: &Options) -> Vec<Manifest> {
        let members = self.members.keys();
        let mut manifests: Vec<_> = members
            .map(|it| self.manifest(*it, generated, options))
            .collect();

        if self.writes_status {
            let status = json!({
                "apiVersion": GROUP_VERSION, "kind": "Widget",
                "metadata": {"name": Member::Widget.name()}, "status": {"phase": "Retired"},
            });
            manifests.push(Manifest {
                content: status.to_string(),
                subresource: "status".to_owned(),
                ..Manifest::default()
            });
        }
        manifests
    }

    fn manifest(&self, member: Member, generated: usize, options: &Options) -> Manifest {
        let wish = self.members[&member];
        let mut object = member.object(wish.value, generated);
        let earlier = options.named_in_after(member, self);

        let keep_live = |field: &str| FieldRule {
            path: field.replace('/', "."),
            policy: FieldPolicy::KeepLive.into(),
        };
        let mut manifest = Manifest {
            rules: Vec::from_iter(member.kept_field().map(keep_live)),
            retain: wish.retain,
            recreate: Some(Recreate {
                enabled: wish.recreate,
                ..Recreate::default()
            }),
            after: earlier.into_iter().map(Member::reference).collect(),
            ..Manifest::default()
        };

        match member {
            Member::Login if wish.recreate => object["immutable"] = true.into(),
            Member::Widget => {
                manifest.adopt = options.adopts_one;
                if options.ready_when {
                    manifest.ready_when = "self.status.serves == self.metadata.generation".into();
                }
            }
            Member::Database => {
                let claim = &mut object["spec"]["volumeClaimTemplates"][0]["spec"];
                claim["resources"] = json!({"requests": {"storage": format!("{}Gi", self.size)}});

                manifest.rules.clear();
                manifest.grow_claims = true;
                manifest.restart_on = self.restart_sources().map(Member::reference).collect();
            }
            Member::Migration => {
                object["spec"]["ttlSecondsAfterFinished"] = 0.into();
                manifest.run_once = true;
            }
            Member::Hook => object["metadata"]["annotations"] = hook_annotations(options),
            _ => {}
        }

        manifest.content = object.to_string();
        manifest
    }
}

fn hook_annotations(options: &Options) -> Value {
    let phase = if options.has_pre_hook { "pre" } else { "post" };
    let policy = match options.leaves_hook {
        true => "before-hook-creation",
        false => "hook-succeeded",
    };

    json!({
        "helm.sh/hook": format!("{phase}-install,{phase}-upgrade"),
        "helm.sh/hook-delete-policy": policy,
    })
}

impl fmt::Display for Intent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let wish = |(member, wish): (&Member, &Wish)| {
            let retain = if wish.retain { "(retain)" } else { "" };
            format!("{}={}{retain}", member.name(), wish.value)
        };

        let mut words: Vec<_> = self.members.iter().map(wish).collect();
        if self.writes_status {
            words.push("widget/status".to_owned());
        }
        if self.names(Member::Database) {
            words.push(format!("{}Gi", self.size));
        }
        if self.allow_data_loss {
            words.push("allow_data_loss".to_owned());
        }
        write!(out, "[{}]", words.join(" "))
    }
}
