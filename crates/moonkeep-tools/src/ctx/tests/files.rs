use super::*;

#[test]
fn files_outlive_the_call_and_returned_paths_work() {
    let plugin = Plugin::with(&[]);
    plugin.run(
        r"local fs = ctx.fs
        fs.writeFile('.hidden', '')
        fs.writeFile('b.txt', 'old')
        assert(fs.writeFile('./a/../b.txt', 'new'):sub(1, -7) == fs.getSandboxDir())
        for _, path in ipairs { fs.writeFile('a/deep/x', ''), fs.saveArtifact('x', '') } do
            assert(fs.writeFile(path, '\0\255') == path and fs.readBuffer(path) == '\0\255')
            assert(fs.exists(path) and fs.deleteFile(path) and not fs.deleteFile(path))
        end",
    );
    let seen = plugin.run(
        "local fs = ctx.fs
        return { fs.readFile('b.txt'), fs.listSandboxFiles(), fs.listSandboxFiles('a'),
            fs.deleteFile('a/deep'), fs.exists('b.txt/c') }",
    );
    assert_eq!(seen, json!(["new", ["a", "b.txt"], ["deep"], true, false]));
    plugin.fails("ctx.fs.readFile('a')", "not a file");
    plugin.fails("ctx.fs.writeFile('a', '')", "cannot write");
    plugin.fails("ctx.fs.writeFile('', '')", "cannot write");
    plugin.fails("ctx.fs.listSandboxFiles('none')", "cannot list");
}

#[test]
fn text_is_read_as_editors_save_it() {
    let plugin = Plugin::with(&[]);
    let seen = plugin.run(
        r"local function read(bytes, as) return ctx.fs.readFile(ctx.fs.writeFile('f', bytes), as) end
        return { read('\239\187\191ä'), read('\255\254\228\0'), read('\228', 'latin1'),
            read('\228', 'base64'), read('\228', 'hex') }",
    );
    assert_eq!(seen, json!(["ä", "ä", "ä", "5A==", "e4"]));
    plugin.fails("ctx.fs.readFile('f')", "`readBuffer`");
}

#[test]
fn reading_takes_the_first_hit_and_deleting_only_the_sandbox() {
    let seen = Plugin::with(&["workdir"]).run(
        "local fs = ctx.fs
        local seen = { fs.readFile('notes.txt'), fs.readFile('asset.txt') }
        fs.saveArtifact('asset.txt', 'artifact')
        fs.writeFile('asset.txt', 'sandbox')
        seen[3] = fs.readFile('asset.txt')
        assert(fs.deleteFile('asset.txt') and not fs.deleteFile('asset.txt'))
        seen[4] = fs.readFile('asset.txt')
        return seen",
    );
    assert_eq!(seen, json!(["notes", "asset", "sandbox", "artifact"]));
}

#[test]
fn the_working_directory_needs_its_permission_and_hides_the_home() {
    let bare = Plugin::with(&[]);
    assert_eq!(bare.run("return ctx.fs.exists('notes.txt')"), false);
    bare.fails("ctx.fs.readFile('notes.txt')", "need the permission `workdir`");
    bare.fails("ctx.fs.readFile(root .. '/work/notes.txt')", "`workdir` is missing");
    assert_eq!(bare.take_refusals(), [missing("workdir")]);

    let granted = Plugin::with(&["workdir"]);
    assert_eq!(granted.run("return ctx.fs.readFile(root .. '/work/notes.txt')"), "notes");
    granted.fails("ctx.fs.writeFile(root .. '/work/notes.txt', '')", "leads out");
    for path in ["'home/secrets.json'", "'home/none'", "ctx.fs.getSandboxDir() .. '/../x'"] {
        granted.fails(&format!("ctx.fs.exists({path})"), "the app's home");
    }
    let root = granted.root.path().ancestors().last().unwrap().to_owned();
    for directory in [root, granted.path("work/home")] {
        let call = Context { working_directory: Some(directory), ..granted.context() }.start();
        let read = |path| run(&call, &format!("ctx.fs.readFile({path})")).unwrap_err();
        assert!(read("'secrets.json'").contains("start the app in the folder"));
        assert!(read("root .. '/private.txt'").contains("leads out"));
    }
}

#[test]
fn no_path_leads_out() {
    let plugin = Plugin::with(&[]);
    let paths =
        ["'../private.txt'", "'a/../../x'", "root .. '/private.txt'", "root .. '/work/../x'"];
    for path in paths {
        for function in ["readFile", "readBuffer", "exists", "deleteFile", "listSandboxFiles"] {
            plugin.fails(&format!("ctx.fs.{function}({path})"), "leads out");
        }
        plugin.fails(&format!("ctx.fs.writeFile({path}, 'x')"), "leads out");
        assert_eq!(plugin.take_refusals(), vec![Refusal::Path; 6]);
    }
    plugin.fails("ctx.fs.writeFile(root .. '/work/home/plugins/own/asset.txt', '')", "leads out");
    assert_eq!(plugin.run("return ctx.fs.listSandboxFiles()"), json!([]));
}

#[cfg(unix)]
#[test]
fn no_link_leads_out() {
    use std::os::unix::fs::symlink;
    let plugin = Plugin::with(&["workdir"]);
    plugin.run("ctx.fs.writeFile('real', 'inside') ctx.fs.getArtifactsDir()");
    let (sandbox, artifacts) = (plugin.data().sandbox(), plugin.data().artifacts_folder());
    symlink("real", sandbox.path().join("near")).unwrap();
    symlink("../../../../..", sandbox.path().join("up")).unwrap();
    symlink(plugin.path("private.txt"), artifacts.path().join("far")).unwrap();
    symlink("home/secrets.json", plugin.path("work/alias")).unwrap();

    assert_eq!(plugin.run("return ctx.fs.readFile('near')"), "inside");
    for call in [
        "readFile('far')",
        "readFile('up/private.txt')",
        "exists('up/none')",
        "writeFile('up/private.txt', 'x')",
        "writeFile('up/new/file', 'x')",
        "deleteFile('up/private.txt')",
        "listSandboxFiles('up')",
    ] {
        plugin.fails(&format!("ctx.fs.{call}"), "through a link");
    }
    plugin.fails("ctx.fs.readFile('alias')", "the app's home");
    assert_eq!(plugin.data().artifact("far"), None);
    assert!(plugin.data().read_artifact("far", &plugin.limits).is_err());

    plugin.run("ctx.fs.saveArtifact('far', 'replaces the link')");
    plugin.data().clear().unwrap();
    assert_eq!(std::fs::read_to_string(plugin.path("private.txt")).unwrap(), "private");
}

#[test]
fn an_artifact_keeps_only_its_name_and_belongs_to_its_plugin() {
    let plugin = Plugin::with(&[]);
    plugin.run("ctx.fs.saveArtifact('earlier.txt', '')");
    let call = plugin.context().start();
    run(&call, r"ctx.fs.saveArtifact('../..\\up/r.csv', 'a,b') ctx.fs.writeFile('x', '')").unwrap();
    let saved: Vec<_> = call.artifacts().into_iter().map(|it| (it.name, it.size)).collect();
    assert_eq!(saved, [("r.csv".to_owned(), 3)]);
    assert_eq!(plugin.run("return ctx.fs.listArtifactFiles()"), json!(["earlier.txt", "r.csv"]));
    assert_eq!(plugin.data().read_artifact("r.csv", &plugin.limits).unwrap(), b"a,b");
    assert!(plugin.data().read_artifact("../sandbox/x", &plugin.limits).is_err());
    for name in ["", "..", "a/", "a/.", r"a\nb"] {
        plugin.fails(&format!("ctx.fs.saveArtifact('{name}', '')"), "no file name");
    }
    let other = Context { plugin: Identity::local(Id::from_u128(2)), ..plugin.context() }.start();
    assert_eq!(run(&other, "return ctx.fs.exists('r.csv')"), Ok(json!(false)));
}

#[test]
fn a_full_quota_refuses_growth_and_loses_nothing() {
    let plugin = Plugin::with(&[])
        .limited(|it| it.with_file_bytes(10).with_file_count(3).with_read_bytes(5));
    plugin.run("ctx.fs.writeFile('a', '12345') ctx.fs.saveArtifact('b', '12345')");
    plugin.fails("ctx.fs.writeFile('a', '123456')", "limit on a plugin's files, which is 10 bytes");
    plugin.fails("ctx.fs.saveArtifact('c', '1')", "limit on a plugin's files");
    plugin.fails("ctx.fs.writeFile('d/e', '')", "number of files, which is 3");
    assert_eq!(plugin.run("return ctx.fs.readFile('a')"), "12345");
    plugin.run(
        "ctx.fs.writeFile('a', '54321') ctx.fs.deleteFile('a') ctx.fs.writeFile('c', '12345')",
    );

    plugin.write("work/home/plugins/own/large", "123456");
    plugin.fails("ctx.fs.readBuffer('large')", "limit on a file to read");
}
