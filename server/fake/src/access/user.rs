//! Who a request comes from.

use http::StatusCode;
use serde_json::{Value, json};

use super::right::Right;
use super::token;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::status::{Result, Status};

/// Always the administrator's. The first release wrote this one into its kubeconfig.
pub const ADMINISTRATOR_TOKEN: &str = "unused";
/// That of the operator under test, who is an administrator until it acts as an account.
pub const OPERATOR_TOKEN: &str = "operator";

const MASTERS: &str = "system:masters";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";
const ANONYMOUS: &str = "system:anonymous";
const ADMINISTRATOR: &str = "admin";
const ACCOUNT_PREFIX: &str = "system:serviceaccount:";

/// The way by which a request has come.
#[derive(Clone, Copy, Default)]
pub enum Door {
    /// As a call of the tower service, which is how applyd itself asks.
    #[default]
    InProcess,
    Plain,
    Tls,
}

/// What a request says of its sender. What it does not say is empty.
pub struct Credentials<'a> {
    pub door: Door,
    pub token: &'a str,
    pub impersonated_user: &'a str,
    pub impersonated_groups: Vec<&'a str>,
}

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub uid: String,
    pub groups: Vec<String>,
}

impl User {
    pub fn new(name: &str, groups: &[&str]) -> Self {
        Self {
            name: name.to_owned(),
            uid: String::new(),
            groups: groups.iter().map(|it| (*it).to_owned()).collect(),
        }
    }

    pub fn of_account(account: &Value) -> Self {
        let [namespace, name, uid] =
            ["namespace", "name", "uid"].map(|it| account.at("metadata").text(it));

        Self {
            uid: uid.to_owned(),
            ..Self::impersonated(&account_name(namespace, name), &[])
        }
    }

    fn impersonated(name: &str, groups: &[&str]) -> Self {
        let mut user = Self::new(name, groups);

        if let Some((namespace, _)) = account_in(name).filter(|_| groups.is_empty()) {
            let all = "system:serviceaccounts";
            user.groups = vec![all.to_owned(), format!("{all}:{namespace}")];
        }
        if !groups.contains(&AUTHENTICATED) && !groups.contains(&UNAUTHENTICATED) {
            let group = if name == ANONYMOUS {
                UNAUTHENTICATED
            } else {
                AUTHENTICATED
            };
            user.groups.push(group.to_owned());
        }
        user
    }

    /// Such a user may do everything, whatever the bindings say.
    pub fn is_master(&self) -> bool {
        self.groups.iter().any(|group| group == MASTERS)
    }

    /// Whether it is the test itself, whose rights are of no interest.
    pub fn is_administrator(&self) -> bool {
        self.name == ADMINISTRATOR
    }

    /// As a review has it.
    pub fn info(&self) -> Value {
        let mut info = json!({"username": self.name, "groups": self.groups});
        if !self.uid.is_empty() {
            info.set("uid", self.uid.as_str());
        }
        info
    }
}

pub fn account_name(namespace: &str, name: &str) -> String {
    format!("{ACCOUNT_PREFIX}{namespace}:{name}")
}

fn account_in(user_name: &str) -> Option<(&str, &str)> {
    user_name.strip_prefix(ACCOUNT_PREFIX)?.split_once(':')
}

impl Cluster {
    pub fn identify(&mut self, credentials: &Credentials) -> Result<User> {
        let sender = self.authenticate(credentials.door, credentials.token);
        let sender = sender.ok_or_else(|| {
            Status::new(
                StatusCode::UNAUTHORIZED,
                "the token is unknown, or no longer holds",
            )
        })?;

        let (name, groups) = (
            credentials.impersonated_user,
            &credentials.impersonated_groups,
        );
        match (name, groups.as_slice()) {
            ("", []) => return Ok(sender),
            ("", _) => return Err(Status::internal("a group is impersonated without a user")),
            _ => {}
        }

        let impersonate = |resource| Right::new("impersonate", "", resource);
        let as_user = match account_in(name) {
            Some((namespace, name)) => impersonate("serviceaccounts").on(namespace, name),
            None => impersonate("users").on("", name),
        };
        let as_groups = groups.iter().map(|it| impersonate("groups").on("", it));
        for right in [as_user].into_iter().chain(as_groups) {
            self.authorize(&sender, &right)?;
        }
        Ok(User::impersonated(name, groups))
    }

    pub fn authenticate(&self, door: Door, token: &str) -> Option<User> {
        if let Some(claims) = token::claims(token) {
            return token::holder(&self.store, &claims, &[token::AUDIENCE]);
        }

        let master = |name| User::new(name, &[MASTERS, AUTHENTICATED]);
        match (door, token) {
            (_, OPERATOR_TOKEN) | (Door::InProcess, "") => {
                Some(self.account.clone().unwrap_or_else(|| master("operator")))
            }
            (_, ADMINISTRATOR_TOKEN) | (Door::Plain, _) => Some(master(ADMINISTRATOR)),
            (_, "") => Some(User::impersonated(ANONYMOUS, &[])),
            _ => None,
        }
    }
}
