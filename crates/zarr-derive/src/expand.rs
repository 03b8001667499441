//! The implementation that is generated. It only lists the members: zarrkit does the work.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, parse_quote};

use crate::parse::{Member, Record};

pub(crate) fn implement(record: &Record<'_>) -> TokenStream {
    let support = quote!(::zarrkit::derive_support);
    let name = &record.input.ident;
    let generics = with_element_bounds(record);
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let members = &record.members;
    let count = members.len();
    let indices: Vec<_> = (0..count).collect();
    let accesses: Vec<_> = members.iter().map(|member| &member.access).collect();
    let types: Vec<_> = members.iter().map(|member| member.rust_type).collect();
    let expect = if record.is_positional { quote!(expect_fields) } else { quote!(expect_record) };
    let bindings = members.iter().map(|member| bind_member(member, record.is_positional));
    let values = accesses.iter().map(|access| match record.is_packed {
        true => quote!(&{ self.#access }),
        false => quote!(&self.#access),
    });
    let new_fields = members.iter().map(|Member { rust_type, stored_name, data_type, .. }| {
        let data_type = match data_type {
            Some(text) => quote!(::core::option::Option::Some(#text)),
            None => quote!(::core::option::Option::None),
        };
        quote!(#support::field::<#rust_type>(#stored_name, #data_type))
    });

    quote! {
        #[automatically_derived]
        impl #parameters #support::Encode for #name #arguments #bounds {
            fn bind(binding: &mut #support::Binding) -> ::core::result::Result<(), #support::Fault> {
                binding.#expect::<Self>(#count)?;
                #(#bindings?;)*
                ::core::result::Result::Ok(())
            }

            #[inline]
            fn store(
                &self,
                binding: &#support::Binding,
                slot: &mut [::core::primitive::u8],
            ) -> ::core::result::Result<(), #support::Fault> {
                #(binding.store_member::<#types>(#indices, #values, slot)?;)*
                ::core::result::Result::Ok(())
            }

            fn plain() -> ::core::option::Option<#support::Plain<Self>> {
                let members = [#(#support::pod_size::<#types>()),*];
                // SAFETY: these are the struct's fields, each once, and `load` makes it from any
                // values of them.
                unsafe { #support::Plain::composite(&members) }
            }
        }

        #[automatically_derived]
        impl #parameters #support::Decode for #name #arguments #bounds {
            #[inline]
            fn load(
                binding: &#support::Binding,
                bytes: &[::core::primitive::u8],
            ) -> ::core::result::Result<Self, #support::Fault> {
                ::core::result::Result::Ok(Self {
                    #(#accesses: binding.load_member::<#types>(#indices, bytes)?,)*
                })
            }

            fn element_type() -> ::core::result::Result<#support::DataType, ::zarrkit::Error> {
                #support::structure([#(#new_fields),*])
            }
        }
    }
}

fn bind_member(member: &Member<'_>, is_positional: bool) -> TokenStream {
    let Member { access, rust_type, stored_name, .. } = member;
    let offset = quote!(::core::mem::offset_of!(Self, #access));
    if is_positional {
        quote!(binding.bind_next::<#rust_type>(#offset))
    } else {
        quote!(binding.bind_named::<#rust_type>(#stored_name, #offset))
    }
}

fn with_element_bounds(record: &Record<'_>) -> Generics {
    let mut generics = record.input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::zarrkit::Element));
        if record.is_packed {
            parameter.bounds.push(parse_quote!(::core::marker::Copy));
        }
    }
    generics
}
