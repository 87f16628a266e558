//! These need Landlock and Python 3. Without them they fail, and the message says why.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use super::*;

fn exec(plugin: &Plugin, line: &str) -> Json {
    let line = line.replace("ROOT", plugin.root.path().to_str().unwrap());
    plugin.run(&format!("return ctx.shell.exec([==[{line}]==])"))
}

#[track_caller]
fn assert_denied(outcome: &Json) {
    let stderr = outcome["stderr"].as_str().unwrap();
    let is_denial =
        ["Permission denied", "not permitted", "cross-device"].map(|it| stderr.contains(it));
    assert!(outcome["exitCode"] != 0 && is_denial.contains(&true), "{outcome}");
}

/// Waits for the processes whose numbers a program wrote to `pids`.
#[track_caller]
fn assert_gone(plugin: &Plugin) {
    let pids = std::fs::read_to_string(plugin.data().sandbox().path().join("pids")).unwrap();
    let start = Instant::now();
    for pid in pids.split_whitespace() {
        while std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|it| !it.contains(") Z"))
        {
            assert!(start.elapsed() < Duration::from_secs(20), "{pid} still runs");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

#[test]
fn programs_need_their_permission() {
    let plugin = Plugin::with(&["shell:network", "shell:unconfined"]);
    plugin.fails("ctx.shell.exec('true')", "`shell` is missing");
    plugin.fails("ctx.shell.runPython('pass')", "`shell` is missing");
    assert_eq!(plugin.take_refusals(), [missing("shell"), missing("shell")]);
}

#[test]
fn output_goes_to_the_result_and_input_is_closed() {
    let plugin = Plugin::with(&["shell"]);
    let outcome = exec(&plugin, "cat; echo ' hi'; echo oh > /dev/stderr; echo > /dev/null; exit 3");
    basics::assert_is("ToolProgramOutcome", &outcome);
    let expected = json!({ "stdout": "hi", "stderr": "oh", "exitCode": 3, "timedOut": false,
        "truncated": false, "error": "the program exited with 3" });
    assert_eq!(outcome, expected);
    let listed = plugin.run("return ctx.shell.exec { 'printf', '%s|', '$HOME; `a` *', 2 }");
    assert_eq!((&listed["stdout"], &listed["error"]), (&json!("$HOME; `a` *|2|"), &Json::Null));
    plugin.fails("ctx.shell.exec { 'ls -l' }", "its own list item");
    plugin.fails("ctx.shell.exec {}", "program");
    plugin.fails(r"ctx.shell.exec 'a\0b'", "cannot run");
}

#[test]
fn the_environment_holds_only_what_is_granted() {
    let listing =
        Plugin::with(&["shell", "env:CARGO_PKG_NAME"]).run("return ctx.shell.exec { 'env' }");
    let lines = listing["stdout"].as_str().unwrap().lines();
    let names: Vec<_> = lines.map(|line| line.split('=').next().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "ARTIFACTS_DIR CARGO_PKG_NAME HOME LANG PATH PLUGIN_DIR TEMP TMP TMPDIR"
    );
}

#[test]
fn nothing_outlives_its_program() {
    let plugin = Plugin::with(&["shell"]);
    let waiting = "echo a; sleep 600 & echo $! > pids; wait";
    let outcome = plugin.run(&format!("return ctx.shell.exec('{waiting}', 1000)"));
    assert_eq!(
        json!([outcome["stdout"], outcome["timedOut"], outcome["exitCode"]]),
        json!(["a", true, 137])
    );
    assert_gone(&plugin);

    // `timeout` starts a process group of its own.
    let outcome = exec(
        &plugin,
        "sleep 600 & a=$!; timeout 600 sleep 600 & echo $a $! > pids; sleep 0.2; echo a",
    );
    assert_eq!(json!([outcome["stdout"], outcome["timedOut"]]), json!(["a", false]));
    assert_gone(&plugin);

    let pids = plugin.data().sandbox().path().join("pids");
    std::fs::remove_file(&pids).unwrap();
    let is_cancelled = Box::new(move || pids.metadata().is_ok_and(|it| it.len() > 0));
    let call = Context { is_cancelled, ..plugin.context() }.start();
    assert!(run(&call, &format!("ctx.shell.exec('{waiting}')")).unwrap_err().contains("cancelled"));
    assert_gone(&plugin);
    assert_denied(&exec(&plugin, "setsid -w true"));
}

#[test]
fn endless_output_or_files_stop_the_program() {
    let plugin = Plugin::with(&["shell"])
        .limited(|it| it.with_program_output(5).with_file_bytes(10_000).with_file_count(50));
    let outcome = exec(&plugin, "yes");
    assert_eq!(json!([outcome["stdout"], outcome["truncated"]]), json!(["y\ny\ny", true]));

    plugin.fails("ctx.shell.exec 'exec cat /dev/zero > big'", "limit on a plugin's files");
    assert_eq!(plugin.data().sandbox().path().join("big").metadata().unwrap().len(), 10_001);
    assert_eq!(exec(&plugin, "rm big")["exitCode"], 0);
    plugin.fails(
        "ctx.shell.exec 'mkdir d; cd d; touch $(seq 60); chmod 0 .; sleep 600'",
        "number of files",
    );
    assert_eq!(exec(&plugin, "rm -r d && echo ok > new")["exitCode"], 0);
}

#[test]
fn a_program_reaches_only_the_plugins_files() {
    let plugin = Plugin::with(&["shell"]);
    let call = plugin.context().start();
    let own = r#"ctx.fs.saveArtifact('old', '') return ctx.shell.exec [[
        cat "$PLUGIN_DIR/asset.txt" > "$(mktemp)" && mv "$TMPDIR"/* a && cp a "$ARTIFACTS_DIR/b" && mkfifo pipe
    ]].stderr"#;
    assert_eq!(run(&call, own), Ok(json!("")));
    assert_eq!(call.artifacts().iter().map(|it| &it.name).collect::<Vec<_>>(), ["b", "old"]);
    assert_eq!(plugin.run("return ctx.fs.readFile('b')"), "asset");
    plugin.fails("ctx.fs.readFile('pipe')", "not a file");
    assert_eq!(plugin.data().scratch().path().read_dir().unwrap().count(), 0);

    for line in [
        "cat ROOT/private.txt",
        "cat ROOT/work/notes.txt",
        "ls ROOT",
        "echo x > ROOT/private.txt",
        "echo x > ROOT/new",
        "rm ROOT/private.txt",
        "ln ROOT/private.txt hard",
        "ln -s ROOT/private.txt soft && cat soft",
        "echo x > $PLUGIN_DIR/asset.txt",
        "mv $HOME $HOME.moved",
    ] {
        assert_denied(&exec(&plugin, line));
    }
    assert_eq!(std::fs::read_to_string(plugin.path("private.txt")).unwrap(), "private");
}

#[test]
fn workdir_lets_a_program_read_all_but_the_home() {
    let plugin = Plugin::with(&["shell", "workdir"]);
    std::os::unix::fs::symlink("home", plugin.path("work/alias")).unwrap();
    assert_eq!(exec(&plugin, "cat ROOT/work/notes.txt")["stdout"], "notes");
    assert_denied(&exec(&plugin, "echo x > ROOT/work/notes.txt"));
    assert_denied(&exec(&plugin, "cat ROOT/work/home/secrets.json"));
    assert_denied(&exec(&plugin, "cat ROOT/work/alias/secrets.json"));
}

#[test]
fn the_network_needs_its_permission_and_unix_sockets_stay_closed() {
    let (bare, granted) =
        (Plugin::with(&["shell", "net:*"]), Plugin::with(&["shell", "shell:network"]));
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let _unix = UnixListener::bind(granted.path("service")).unwrap();
    let python = |plugin: &Plugin, code: &str| {
        plugin.run(&format!("return ctx.shell.runPython([[from socket import *; {code}]])"))
    };
    for code in [
        format!("socket().connect(('127.0.0.1', {}))", tcp.local_addr().unwrap().port()),
        format!(
            "socket(type=SOCK_DGRAM).sendto(b'a', ('127.0.0.1', {}))",
            udp.local_addr().unwrap().port()
        ),
    ] {
        assert_denied(&python(&bare, &code));
        assert_eq!(python(&granted, &code)["stderr"], "");
    }
    assert_denied(&python(
        &granted,
        &format!("socket(AF_UNIX).connect({:?})", granted.path("service")),
    ));
}

#[test]
fn python_runs_source_or_a_file_and_arguments_stay_text() {
    let plugin = Plugin::with(&["shell"]);
    plugin.write("work/home/plugins/own/helper.py", "print('shipped')");
    let seen = plugin.run(
        r#"local function python(...) local it = ctx.shell.runPython(...) return it.stdout .. it.stderr end
        local path = ctx.fs.writeFile('-c', 'print("saved")')
        return {
            python('import sys, csv, ssl, asyncio; asyncio.run(asyncio.sleep(0)); print(sys.argv[1:], repr(sys.stdin.read()))',
                { '$(id); "ü"', '--help', 2 }),
            python('helper.py'), python('import helper # helper.py'), python('-c'), python(path),
        }"#,
    );
    assert_eq!(
        seen,
        json!([r#"['$(id); "ü"', '--help', '2'] ''"#, "shipped", "shipped", "saved", "saved"])
    );
    plugin.fails("ctx.shell.runPython('none.py')", "there is no \"none.py\"");
    plugin.fails("ctx.shell.runPython('../other.py')", "leads out");
    let truncate = "return ctx.shell.runPython('import os, sys; os.truncate(sys.argv[1], 0)', { root .. '/private.txt' })";
    assert_denied(&plugin.run(truncate));
}

#[test]
fn without_landlock_a_program_runs_only_if_it_may_run_unconfined() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    // For this thread alone, the kernel answers as one without Landlock does.
    let without_landlock = || {
        let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
        let absent = SeccompAction::Errno(libc::ENOSYS as u32);
        let processor = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(calls, SeccompAction::Allow, absent, processor).unwrap();
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();

        let plugin = Plugin::with(&["shell"]);
        plugin.fails("ctx.shell.exec('true')", "cannot be confined here");
        plugin.fails("ctx.shell.runPython('pass')", "`shell:unconfined`");
        assert_eq!(plugin.take_refusals(), vec![missing("shell:unconfined"); 2]);
        let plugin = Plugin::with(&["shell", "shell:unconfined"]);
        assert_eq!(
            exec(&plugin, "cat ROOT/private.txt; echo $CARGO_PKG_NAME")["stdout"],
            "private"
        );
    };
    std::thread::spawn(without_landlock).join().unwrap();
    assert_denied(&exec(&Plugin::with(&["shell", "shell:unconfined"]), "cat ROOT/private.txt"));
}

#[test]
fn other_processes_cannot_be_signalled_where_the_kernel_can_prevent_it() {
    use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let can_prevent = strict.scope(Scope::Signal).is_ok();
    // Signal 0 is checked like any other, and does nothing.
    let outcome = exec(&Plugin::with(&["shell"]), &format!("kill -0 {}", std::process::id()));
    assert_eq!(outcome["exitCode"] != 0, can_prevent, "{outcome}");
}
