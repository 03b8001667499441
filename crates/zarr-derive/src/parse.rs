//! What the struct and its attributes say.

use std::collections::HashSet;

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Fields, LitStr, Meta, Result};

pub(crate) struct Record<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) members: Vec<Member<'a>>,
    /// A tuple struct's members have no names to match.
    pub(crate) is_positional: bool,
    /// A packed struct's members may be unaligned, so they are copied and never borrowed.
    pub(crate) is_packed: bool,
}

pub(crate) struct Member<'a> {
    pub(crate) access: syn::Member,
    pub(crate) rust_type: &'a syn::Type,
    pub(crate) stored_name: String,
    pub(crate) data_type: Option<LitStr>,
}

impl<'a> Record<'a> {
    pub(crate) fn parse(input: &'a DeriveInput) -> Result<Self> {
        let fields = match &input.data {
            Data::Struct(data) if !data.fields.is_empty() => &data.fields,
            _ => {
                let message = "a Record must be a struct with at least one member";
                return Err(Error::new_spanned(&input.ident, message));
            }
        };
        if let Some(attribute) = input.attrs.iter().find(|own| own.path().is_ident("record")) {
            return Err(Error::new_spanned(attribute, "#[record] belongs on a member"));
        }
        let mut names = HashSet::new();
        let mut members = Vec::new();
        for (field, access) in fields.iter().zip(fields.members()) {
            let member = Member::parse(field, access)?;
            if !names.insert(member.stored_name.clone()) {
                let message = format!("two members are stored as {:?}", member.stored_name);
                return Err(Error::new_spanned(field, message));
            }
            members.push(member);
        }
        let is_positional = matches!(fields, Fields::Unnamed(_));
        Ok(Self { input, members, is_positional, is_packed: input.attrs.iter().any(says_packed) })
    }
}

impl<'a> Member<'a> {
    fn parse(field: &'a syn::Field, access: syn::Member) -> Result<Self> {
        let (mut rename, mut data_type) = (None::<LitStr>, None);
        for attribute in field.attrs.iter().filter(|own| own.path().is_ident("record")) {
            attribute.parse_nested_meta(|meta| {
                let setting = match meta.path.get_ident() {
                    Some(name) if name == "rename" => &mut rename,
                    Some(name) if name == "data_type" => &mut data_type,
                    _ => return Err(meta.error("expected `rename` or `data_type`")),
                };
                match setting.replace(meta.value()?.parse()?) {
                    Some(_) => Err(meta.error("this setting is given twice")),
                    None => Ok(()),
                }
            })?;
        }
        let stored_name = match (rename, &access) {
            (Some(name), _) => name.value(),
            (None, syn::Member::Named(name)) => name.unraw().to_string(),
            (None, syn::Member::Unnamed(position)) => format!("f{}", position.index),
        };
        Ok(Self { access, rust_type: &field.ty, stored_name, data_type })
    }
}

fn says_packed(attribute: &Attribute) -> bool {
    let Meta::List(list) = &attribute.meta else { return false };
    let is_packed = |token| matches!(token, TokenTree::Ident(word) if word == "packed");
    list.path.is_ident("repr") && list.tokens.clone().into_iter().any(is_packed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_a_record_is_refused_with_the_reason() {
        for (source, reason) in [
            ("enum E { A }", "must be a struct"),
            ("struct S;", "at least one member"),
            ("struct S { a: u8, #[record(rename = \"a\")] b: u8 }", "two members are stored as"),
            ("struct S { #[record(name = \"b\")] a: u8 }", "expected `rename` or `data_type`"),
            ("struct S { #[record(rename = \"b\", rename = \"c\")] a: u8 }", "given twice"),
            ("#[record(rename = \"b\")] struct S { a: u8 }", "belongs on a member"),
        ] {
            let input = syn::parse_str(source).unwrap();
            let error = Record::parse(&input).err().expect(source).to_string();
            assert!(error.contains(reason), "{source}: {error}");
        }
    }
}
