//! zarrkit's side of the differential tests: a line of JSON in, a line of JSON out.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use zarrkit::{Array, Data, Migrator, Selection};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Request {
    Create {
        store: PathBuf,
        like: PathBuf,
    },
    Open {
        store: PathBuf,
    },
    Migrate {
        store: PathBuf,
    },
    Read {
        selection: Selected,
    },
    Write {
        selection: Selected,
        shape: Vec<u64>,
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    Resize {
        shape: Vec<u64>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Selected {
    /// As for `zarrkit cat --select`.
    Text(String),
    Points(Vec<Vec<u64>>),
}

impl Selected {
    fn parse(self) -> zarrkit::Result<Selection> {
        match self {
            Self::Text(text) => text.parse(),
            Self::Points(points) => Ok(Selection::points(points)),
        }
    }
}

fn main() -> io::Result<()> {
    let mut array = None;
    for line in io::stdin().lines() {
        let reply = answer(serde_json::from_str(&line?)?, &mut array);
        println!("{}", reply.unwrap_or_else(|error| json!({"error": error.to_string()})));
    }
    Ok(())
}

/// Reads, writes and resizes go to the array that was last created or opened.
fn answer(request: Request, current: &mut Option<Array>) -> Result<Value, Box<dyn Error>> {
    match (request, current.as_mut()) {
        (Request::Create { store, like }, _) => {
            *current = Some(Array::open(like)?.create_like(store)?);
        }
        (Request::Open { store }, _) => *current = Some(Array::open(store)?),
        (Request::Migrate { store }, _) => Migrator::new(store).remove_v2(true).plan()?.run()?,
        (_, None) => return Err("no array is open".into()),
        (Request::Read { selection }, Some(array)) => {
            let data: Data = array.read(selection.parse()?)?;
            let mut bytes = Vec::new();
            data.write_canonical(&mut bytes)?;
            return Ok(json!({"shape": data.shape(), "hex": hex::encode(bytes)}));
        }
        (Request::Write { selection, shape, hex }, Some(array)) => {
            let data = Data::from_canonical(array.data_type().clone(), &shape, &hex)?;
            array.write(selection.parse()?, &data)?;
        }
        (Request::Resize { shape }, Some(array)) => array.resize(&shape)?,
    }
    Ok(json!({}))
}
