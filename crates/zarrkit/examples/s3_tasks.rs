//! `s3_tasks s3://BUCKET/PATH`: writes a sharded array, and reads it from many tasks at once. The
//! endpoint and the keys come from the environment.

use zarrkit::{
    Array, AsyncArray, AsyncGroup, Config, DataType, ErrorKind, Location, RemoteOptions,
};

const SIDE: u32 = 64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = Config::default().with_remote(RemoteOptions::default().with_retries(2));
    let root = Location::from(std::env::args().nth(1).expect("a URL")).with_config(config);
    tokio::runtime::Builder::new_multi_thread().build()?.block_on(async {
        let builder = Array::builder(&[SIDE.into(); 2], DataType::UINT32).chunks(&[8, 8]);
        let new = builder.shards(&[32, 32]).create_async(root.at("counts")).await?;
        new.write(.., Vec::from_iter(0..SIDE * SIDE)).await?;

        let group = AsyncGroup::open(&root).await?;
        assert_eq!(group.children().await?.len(), 1);
        assert_eq!(group.array("absent").await.unwrap_err().kind(), ErrorKind::NotFound);

        let counts = group.array("counts").await?;
        let tasks: Vec<_> = (0..SIDE).map(|row| tokio::spawn(check(counts.clone(), row))).collect();
        for task in tasks {
            task.await??;
        }
        Ok(())
    })
}

async fn check(counts: AsyncArray, row: u32) -> zarrkit::Result<()> {
    let found: Vec<u32> = counts.read((row, 30..34)).await?;
    assert_eq!(found, [30, 31, 32, 33].map(|column| row * SIDE + column));
    assert_eq!(counts.read_into((row, 0..1), vec![0_u32]).await?, [row * SIDE]);
    Ok(())
}
