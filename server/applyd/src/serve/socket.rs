//! A Unix socket that takes the place of a dead one, never of a live one.

use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind},
    os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixSocket, UnixStream};

/// The owner and its group may connect.
const MODE: u32 = 0o660;
const BACKLOG: u32 = 1024;

/// A listening socket, which removes its file when dropped.
pub struct Socket {
    listener: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl Socket {
    pub async fn bind(path: &Path) -> io::Result<Self> {
        // Of two that start together, the second must not take the first's socket for stale between its
        // bind and its listen. Locking the folder leaves no file behind.
        let folder = File::open(path.parent().unwrap_or(path))?;
        folder.lock()?;
        remove_if_stale(path).await?;
        let socket = UnixSocket::new_stream()?;
        socket.bind(path)?;
        // Nobody can connect before `listen`, so the umask's mode is never in force.
        fs::set_permissions(path, Permissions::from_mode(MODE))?;
        let inode = fs::symlink_metadata(path)?.ino();
        Ok(Self {
            listener: socket.listen(BACKLOG)?,
            path: path.to_owned(),
            inode,
        })
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.listener.accept().await?.0)
    }
}

impl Drop for Socket {
    /// Runs while the socket still listens, so no successor can have taken it over.
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.path).is_ok_and(|file| file.ino() == self.inode)
            && let Err(error) = fs::remove_file(&self.path)
        {
            tracing::warn!(path = %self.path.display(), %error, "cannot remove the socket");
        }
    }
}

/// A volume outlives its container, so a killed applyd leaves its socket for the next one to find.
async fn remove_if_stale(path: &Path) -> io::Result<()> {
    let file = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    if !file.file_type().is_socket() {
        return Err(io::Error::other("something that is not a socket is there"));
    }
    match UnixStream::connect(path).await {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Err(io::Error::other("another process is listening there")),
    }
}
