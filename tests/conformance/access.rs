//! RBAC, tokens, reviews, and what a new cluster has.

use applyd_harness::{Cluster, ControlPlane, PlaneOptions, eventually};
use fastrand::Rng;
use http::Method;
use serde_json::{Value, json};

use crate::compare::differences;
use crate::requests::run_script;
use crate::served::{Served, Server};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const REVIEWS: &str = "/apis/authorization.k8s.io/v1";

const VERBS: [&str; 4] = ["get", "list", "patch", "*"];
const GROUPS: [&str; 3] = ["", "apps", "*"];
const RESOURCES: [&str; 6] = ["pods", "pods/status", "secrets", "*/status", "pods/*", "*"];
const NAMES: [&str; 2] = ["a", "b"];

#[test]
fn rights_tokens_bindings_and_evictions_get_the_same_replies_from_both_servers() {
    run_script(include_str!("access.yaml"));
}

fn some(rng: &mut Rng, choices: &[&str]) -> Value {
    rng.choose_multiple(choices.iter().copied(), 1 + usize::from(rng.clone().bool()))
        .into()
}

fn rule(rng: &mut Rng) -> Value {
    let mut rule = json!({"verbs": some(rng, &VERBS), "apiGroups": some(rng, &GROUPS), "resources": some(rng, &RESOURCES)});
    if rng.u8(..4) == 0 {
        rule["resourceNames"] = some(rng, &NAMES);
    }
    rule
}

/// Gives the account `name` these rules, and the right to create Roles. Waits until that holds.
fn grant(
    server: &Server,
    namespace: &str,
    name: &str,
    rules: [Value; 2],
    subject: &Value,
) -> Cluster {
    let creates = json!({"verbs": ["create"], "apiGroups": ["rbac.authorization.k8s.io"], "resources": ["roles"]});
    let [first, second] = rules;
    let (admin, metadata) = (&server.admin, json!({"name": name}));

    admin
        .post(
            &format!("/api/v1/namespaces/{namespace}/serviceaccounts"),
            &json!({"metadata": metadata}),
        )
        .ok();
    admin
        .post(
            &format!("{RBAC}/namespaces/{namespace}/roles"),
            &json!({"metadata": metadata, "rules": [first, second, creates]}),
        )
        .ok();
    let binding = json!({"metadata": metadata, "roleRef": {"kind": "Role", "name": name}, "subjects": [subject]});
    admin
        .post(
            &format!("{RBAC}/namespaces/{namespace}/rolebindings"),
            &binding,
        )
        .ok();

    let account = server.as_account(namespace, name);
    eventually("the Role holds", || {
        creation(&account, namespace, json!([])) == 201
    });
    account
}

fn creation(account: &Cluster, namespace: &str, rules: Value) -> u16 {
    let role = json!({"metadata": {"name": "new"}, "rules": rules});
    account
        .post(
            &format!("{RBAC}/namespaces/{namespace}/roles?dryRun=All"),
            &role,
        )
        .status
}

#[test]
fn random_roles_allow_and_let_grant_the_same_on_both_servers() {
    let fake = Served::start();
    let servers = [Server::real(ControlPlane::shared()), fake.server()];
    let mut outcomes = Vec::new();

    for seed in 0..30 {
        let (mut rng, namespace) = (Rng::with_seed(seed), format!("roles-{seed}"));
        let rules = [rule(&mut rng), rule(&mut rng)];
        let subjects = [
            json!({"kind": "ServiceAccount", "name": "operator"}),
            json!({"kind": "User", "name": format!("system:serviceaccount:{namespace}:operator")}),
            json!({"kind": "Group", "name": format!("system:serviceaccounts:{namespace}")}),
        ];
        let subject = rng.choice(subjects).unwrap();
        let accounts = servers.each_ref().map(|server| {
            server
                .admin
                .post(
                    "/api/v1/namespaces",
                    &json!({"metadata": {"name": namespace}}),
                )
                .ok();
            grant(server, &namespace, "operator", rules.clone(), &subject)
        });

        for _ in 0..12 {
            let resource = rng.choice(RESOURCES).unwrap();
            let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            let review = json!({"spec": {"resourceAttributes": {
                "verb": rng.choice(VERBS), "group": rng.choice(GROUPS), "resource": resource, "subresource": subresource,
                "name": rng.choice(["", "a"]), "namespace": rng.choice([&namespace, &namespace, &namespace, "", "default"]),
            }}});
            let granted = json!([rule(&mut rng)]);

            let [real, fake] = accounts.each_ref().map(|account| {
                let answer = account
                    .post(&format!("{REVIEWS}/selfsubjectaccessreviews"), &review)
                    .ok();
                (
                    answer["status"]["allowed"] == true,
                    creation(account, &namespace, granted.clone()),
                )
            });
            assert_eq!(
                real, fake,
                "with {rules:?}: {review}, and granting {granted}"
            );
            outcomes.push(real);
        }
    }

    for outcome in [(true, 403), (false, 403), (false, 201)] {
        assert!(
            outcomes.contains(&outcome),
            "the generator no longer reaches {outcome:?}"
        );
    }
}

#[test]
fn a_token_says_who_has_it_until_its_account_goes() {
    let fake = Served::start();

    let [real, fake] = [Server::real(ControlPlane::shared()), fake.server()].map(|server| {
        let (admin, accounts) = (&server.admin, "/api/v1/namespaces/default/serviceaccounts");
        admin
            .post(accounts, &json!({"metadata": {"name": "holder"}}))
            .ok();
        let issued = admin
            .post(
                &format!("{accounts}/holder/token"),
                &json!({"spec": {"audiences": ["vault"]}}),
            )
            .ok();
        let review = |audience| {
            let spec = json!({"token": issued["status"]["token"], "audiences": [audience]});
            let status = admin
                .post(
                    "/apis/authentication.k8s.io/v1/tokenreviews",
                    &json!({"spec": spec}),
                )
                .ok()["status"]
                .take();
            json!([
                status["authenticated"],
                status["user"]["username"],
                status["user"]["groups"],
                status["audiences"]
            ])
        };
        let reviews = [review("vault"), review("other")];

        let holder = server.as_account("default", "holder");
        let asked = json!({"spec": {"namespace": "default"}});
        let mut rules = holder
            .post(&format!("{REVIEWS}/selfsubjectrulesreviews"), &asked)
            .ok()["status"]["resourceRules"]
            .take();
        rules.as_array_mut().unwrap().sort_by_key(Value::to_string);

        let stranger = server.with_token("unknown").read("/version").status;
        admin
            .request(
                Method::DELETE,
                &format!("{accounts}/holder"),
                "",
                Vec::new(),
            )
            .unwrap()
            .ok();
        eventually("the token has ended", || {
            holder.read("/version").status == 401
        });
        json!({"reviews": reviews, "rules": rules, "stranger": stranger})
    });

    assert_eq!(
        real["reviews"][0][1],
        "system:serviceaccount:default:holder"
    );
    assert_eq!(differences(&real, &fake), [""; 0]);
}

#[test]
fn a_new_cluster_has_the_same_roles_bindings_and_priority_classes() {
    let real = ControlPlane::start(&PlaneOptions {
        controllers: true,
        ..PlaneOptions::default()
    })
    .unwrap();
    let (real, fake) = (real.admin().unwrap(), Served::start());
    eventually("the roles are aggregated", || {
        let rules = |server: &Cluster| {
            server.read(&format!("{RBAC}/clusterroles/admin")).body["rules"]
                .as_array()
                .map(Vec::len)
        };
        rules(&real) == rules(&fake.cluster)
    });

    let collections = [
        "clusterroles",
        "clusterrolebindings",
        "roles",
        "rolebindings",
    ]
    .map(|it| format!("{RBAC}/{it}"));
    for path in collections
        .iter()
        .map(String::as_str)
        .chain(["/apis/scheduling.k8s.io/v1/priorityclasses"])
    {
        let [real, fake] = [&real, &fake.cluster].map(|server| {
            let mut items = server.read(path).ok()["items"].take();
            for item in items.as_array_mut().unwrap() {
                item["metadata"] = json!([item["metadata"]["name"], item["metadata"]["labels"]]);
                item["rules"]
                    .as_array_mut()
                    .into_iter()
                    .for_each(|it| it.sort_by_key(Value::to_string));
            }
            items
        });
        assert_eq!(differences(&real, &fake), [""; 0], "{path}");
    }
    assert_eq!(
        fake.cluster
            .read("/api/v1/namespaces/default/services/kubernetes")
            .status,
        200
    );
}
