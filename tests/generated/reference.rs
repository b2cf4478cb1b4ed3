//! The reference pages for commands and errors.

use chorus_shared::{
    catalog::{CATALOG, Entry, Field, Shape, TRANSITION_ID},
    domain::Code,
};

fn type_of(shape: &Shape) -> String {
    match shape {
        Shape::Text { .. } | Shape::Prose => "text".into(),
        Shape::Name | Shape::Capability => "name".into(),
        Shape::Time => "time".into(),
        Shape::Choice(words) => format!("`{}`", words.join("`, `")),
        Shape::Integer { min, max } if *min >= 0 && *max < i32::MAX.into() => format!("{min} to {max}"),
        Shape::Integer { .. } => "integer".into(),
        Shape::Fraction => "0 to 1".into(),
        Shape::Dollars => "dollars".into(),
        Shape::Boolean => "boolean".into(),
        Shape::Json => "object".into(),
        Shape::List { item, .. } => format!("list of {}", type_of(item)),
        Shape::Record(fields) => {
            format!("`{{{}}}`", Vec::from_iter(fields.iter().map(|field| &*field.name)).join(", "))
        }
        Shape::TextOrRecord { record, .. } => format!("id or {}", type_of(record)),
    }
}

fn section(entry: &Entry) -> String {
    let spec = &entry.spec;
    if let Some((_, field, value)) = spec.preset() {
        return format!("\n`{}` is the same, with `{field}` set to `{value}`.\n", spec.name);
    }
    let notes = [(spec.admin_only, " Admins only."), (spec.needs_transition_id, " Needs a `transition_id`.")];
    let notes: String = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
    let is_listed = |field: &&Field| {
        !["limit", "after", "reverse", TRANSITION_ID].contains(&&*field.name)
            && spec.path_fields().all(|name| name != field.name)
    };
    let row = |field: &Field| {
        format!(
            "| `{}`{} | {} | {} |\n",
            field.name,
            if field.required { " \\*" } else { "" },
            type_of(&field.shape),
            field.about
        )
    };
    let rows: String = entry.shape().fields().iter().filter(is_listed).map(row).collect();
    let table = if rows.is_empty() { rows } else { format!("\n| Field | Type | Meaning |\n|---|---|---|\n{rows}") };
    format!("\n## {}\n\n`{} {}`{notes}\n\n{}\n{table}", spec.name, spec.method.as_str(), spec.path, entry.about())
}

#[test]
fn the_command_reference_is_current() {
    crate::assert_current("docs/commands.md", &String::from_iter(CATALOG.iter().map(section)));
}

#[test]
fn the_error_reference_is_current() {
    let rows = Code::ALL.iter().map(|code| format!("| {} | `{code}` | {} |\n", code.status(), code.meaning()));
    crate::assert_current(
        "docs/errors.md",
        &format!("\n| Status | Code | Meaning |\n|---|---|---|\n{}", String::from_iter(rows)),
    );
}
