//! Schemas, paths, field sets and the merge of server-side apply.
