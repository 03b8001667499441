//! An adapter for a toy format, and the ways in which it can go wrong.
//!
//! A store is a folder whose file `0` holds a 2 by 3 array of bytes.

use std::path::Path;
use std::{fs, process, thread};

use serde_json::{Value, json};
use zarr_conformance::protocol::{
    Message, Rejection, Reply, Request, Selection, serve, serve_messages,
};

/// This one knows nothing of hints, as adapters did before there were any.
pub(crate) fn run(mode: &str) {
    serve(|request| answer(mode, request)).unwrap();
}

/// Gives each request's hints back as a message.
pub(crate) fn run_typed() {
    let echo = |message| match message {
        Message::Request { request, hints: None } => answer("honest", request),
        Message::Request { hints, .. } => Reply::Unsupported { message: json!(hints).to_string() },
        Message::Create(_) => unreachable!(),
    };
    serve_messages(echo).unwrap();
}

fn answer(mode: &str, request: Request) -> Reply<Value> {
    match request {
        Request::Hello { .. } if mode == "mute" => process::exit(1),
        Request::Hello { .. } => Reply::Ok(
            json!({"name": "toy", "version": "1", "supports": ["selections", "describe", "write"]}),
        ),
        Request::Read { place, selection } => read(mode, &place.store, selection),
        Request::Describe(place) => {
            let deviates =
                place.store.join("odd").exists() && mode != "overlook" || mode == "suspect";
            let deviations = if deviates { vec!["odd-key"] } else { vec![] };
            let data_type = if mode == "mistype" { "int8" } else { "uint8" };
            Reply::Ok(
                json!({"data_type": data_type, "attributes": {"scale": 1.0}, "deviations": deviations}),
            )
        }
        Request::Write { store, like, nodes, .. } => {
            let mut chunk = [0; 6];
            for part in &nodes[0].parts {
                for (row, values) in
                    part.values.bytes.chunks(part.values.shape[1] as usize).enumerate()
                {
                    if mode == "forget" && row == 0 {
                        chunk = [0; 6];
                    }
                    let start = (part.start[0] as usize + row) * 3 + part.start[1] as usize;
                    chunk[start..][..values.len()].copy_from_slice(values);
                }
            }
            if chunk.contains(&255) && mode != "wrap" {
                return rejected("255 cannot be stored", "range");
            }
            fs::create_dir(&store).unwrap();
            fs::write(store.join("0"), chunk).unwrap();
            fs::copy(like.join(".zarray"), store.join(".zarray")).unwrap();
            match mode {
                "litter" => fs::write(store.join("1"), chunk).unwrap(),
                "rechunk" => fs::write(store.join(".zarray"), r#"{"chunks": [1, 3]}"#).unwrap(),
                _ => {}
            }
            Reply::Ok(json!({}))
        }
    }
}

fn read(mode: &str, store: &Path, selection: Option<Selection>) -> Reply<Value> {
    if mode == "blame" {
        return rejected(&format!("cannot read {}", store.display()), "other");
    }
    let mut chunk = fs::read(store.join("0")).unwrap();
    let is_damaged = chunk.len() != 6;
    match mode {
        "accept" => return Reply::Ok(json!({})),
        "reject" => return rejected("no <\u{1b}[2J & \"no\"", "other"),
        "shrug" => return Reply::Unsupported { message: "toys".into() },
        "crash" if is_damaged => process::exit(101),
        "hang" => loop {
            thread::park();
        },
        "babble" => println!("reading now"),
        "peek"
            if store.with_file_name("case.json").exists()
                || store.iter().any(|name| name == "toys") =>
        {
            panic!()
        }
        "miscode" if is_damaged => return rejected("the chunk is short", "other"),
        _ if is_damaged => return rejected("the chunk is SHORT", "chunk-size"),
        "flip" => chunk[4] ^= 1,
        "misselect" if selection.is_some() => chunk.reverse(),
        _ => {}
    }
    if let Some(Selection::Points(points)) = selection {
        let values: Vec<u8> =
            points.iter().map(|point| chunk[(point[0] * 3 + point[1]) as usize]).collect();
        return Reply::Ok(json!({"shape": [values.len()], "hex": hex::encode(values)}));
    }
    Reply::Ok(json!({"shape": [2, 3], "hex": hex::encode(chunk)}))
}

pub(crate) fn rejected(message: &str, rule: &str) -> Reply<Value> {
    Reply::Rejected(Rejection { message: message.into(), rules: vec![rule.into()] })
}
