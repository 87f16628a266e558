//! The local page of a large home, beside that of the sample home.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use crate::measure::race;
use crate::row::Row;

pub(crate) fn rows() -> Result<Vec<Row>> {
    let (large, sample) = (crate::pass::home(1_000, 10)?, tempfile::tempdir()?);
    let plugins = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/acme/plugins");
    for home in [&large, &sample] {
        ensure!(Command::new("cp").arg("-R").arg(&plugins).arg(home.path()).status()?.success());
    }
    let (large, sample) = (Server::start(large.path())?, Server::start(sample.path())?);
    let pages = ["", "settings", "objects?table=PROFILES", "tools", "assistants"];
    let titles = ["overview", "settings", "objects", "tools", "assistants"];
    let row = |(page, title)| {
        let what = format!("The page of {title} with 1,000 plugins and 10,000 objects");
        Ok(Row::new(what, race(200, || large.page(page), || sample.page(page))?).at_most(5.0))
    };
    pages.into_iter().zip(titles).map(row).collect()
}

struct Server {
    process: Child,
    host: String,
    prefix: String,
    cookie: String,
}

impl Server {
    fn start(home: &Path) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?.with_file_name("moonkeep"));
        command.args(["ui", "--no-open", "--secrets", "file", "--home"]).arg(home);
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let mut link = String::new();
        BufReader::new(process.stdout.as_mut().context("no output")?).read_line(&mut link)?;
        let address = link.trim().trim_start_matches("http://");
        let (host, target) = address.split_once('/').context("it has printed no link")?;
        let mut server =
            Self { process, host: host.into(), prefix: "/".into(), cookie: String::new() };
        let welcome = server.get(target)?;
        let header = |name| welcome.lines().find_map(|it| it.strip_prefix(name)).context(name);
        (server.prefix, server.cookie) =
            (header("location: ")?.into(), header("set-cookie: ")?.into());
        Ok(server)
    }

    fn get(&self, target: &str) -> Result<String> {
        let Self { host, prefix, cookie, .. } = self;
        let request =
            format!("GET {prefix}{target} HTTP/1.0\r\nHost: {host}\r\nCookie: {cookie}\r\n\r\n");
        let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut answer)?;
        Ok(answer)
    }

    fn page(&self, page: &str) -> Result<()> {
        let answer = self.get(page)?;
        ensure!(answer.contains("card rows"), "`{page}` lists nothing:\n{answer}");
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
