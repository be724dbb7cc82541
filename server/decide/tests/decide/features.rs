//! docs/api.md: `required_features`.

use applyd_api::v1::{
    ApplyRequest, DeleteRequest, ErrorKind, ExtractRequest, FinalizeRequest, PatchRequest,
};
use applyd_decide::extract;
use applyd_decide::patch::PatchOptions;
use applyd_decide::request::{ApplyOptions, DeleteOptions};
use applyd_manifest::Limits;

use crate::fixture::*;

fn required(features: &[&str]) -> Vec<String> {
    features.iter().map(|&it| it.to_owned()).collect()
}

#[test]
fn a_call_runs_if_this_release_has_all_that_it_requires() {
    let features = ["prune", "finalize", "owner_generation", "required_features"];

    row("it has these")
        .apply(settings("colour: blue"))
        .with(|it| it.required_features = required(&features))
        .leaves(".data.colour", "blue");
}

#[test]
fn otherwise_it_is_refused_before_anything_else_is_judged() {
    let features = required(&["prune", "undo", "Prune"]);

    let apply = ApplyRequest {
        required_features: features.clone(),
        ..ApplyRequest::default()
    };
    let delete = DeleteRequest {
        required_features: features.clone(),
        ..DeleteRequest::default()
    };
    let patch = PatchRequest {
        required_features: features.clone(),
        ..PatchRequest::default()
    };
    let extract = ExtractRequest {
        required_features: features.clone(),
        ..ExtractRequest::default()
    };
    let without_manager = |it: &mut FinalizeRequest| {
        it.field_manager.clear();
        it.required_features = features;
    };

    let errors = [
        ("Apply", ApplyOptions::parse(apply, "shop").err()),
        ("Delete", DeleteOptions::parse(delete, "shop").err()),
        ("Patch", PatchOptions::parse(patch, Limits::default()).err()),
        ("Extract", extract::parse(extract).err()),
        ("Finalize", finalize(without_manager).err()),
    ];
    for (verb, error) in errors {
        let error = error.unwrap_or_default();

        assert_eq!(
            (error.kind(), error.retryable),
            (ErrorKind::Unsupported, false),
            "{verb}"
        );
        assert!(
            error.message.contains(r#"lacks "undo", "Prune","#),
            "{error:?}"
        );
    }
}
