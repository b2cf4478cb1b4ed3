//! Git LFS keeps large files outside git's objects, so they have to be saved separately.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Repo;

pub(super) fn store_of(repo: &Repo) -> PathBuf {
    repo.common_dir.join("lfs")
}

pub(super) fn is_used_by(repo: &Repo) -> bool {
    children(&store_of(repo).join("objects")).next().is_some()
}

/// Copies the checkout's new large files into the user's repository.
pub(super) async fn keep_objects(tree: &Path, repo: &Repo) -> Result<()> {
    let (from, to) = (tree.join(".git/lfs/objects"), store_of(repo).join("objects"));
    let copy_new = move || {
        // An object's path is the first two bytes of its hash, and then the whole hash.
        for object in children(&from).flat_map(|first| children(&first)).flat_map(|second| children(&second)) {
            let target = to.join(object.strip_prefix(&from)?);
            if let Some(folder) = target.parent().filter(|_| !target.exists() && object.is_file()) {
                fs::create_dir_all(folder)?;
                let copy = tempfile::NamedTempFile::new_in(folder)?;
                fs::copy(&object, &copy)?;
                // The agent could have put any content under any name.
                if object.ends_with(hash_of(copy.path())?) {
                    copy.persist(target)?;
                }
            }
        }
        Ok(())
    };
    tokio::task::spawn_blocking(copy_new).await?
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn hash_of(file: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(file)?, Sha256::new(), vec![0; 64 * 1024]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}
