use std::process::{Command, Stdio};

use moonkeep_store::{ErrorKind, fault};
use serde_json::{Value as Json, json};

use super::*;

#[test]
fn peeking_creates_nothing_and_an_unchanged_value_is_not_written() {
    let fixture = Fixture::new();
    assert_eq!(DOCUMENT.peek(&fixture.home).unwrap().value, State::default());
    assert!(!fixture.home.root().exists());
    assert!(!fixture.save(&State::default()));
    assert_eq!(fixture.restart(), Files::new());

    let as_typed = [("settings.json", r#"{ "user":{"zoom":1} }"#)];
    let fixture = Fixture::with(&as_typed);
    assert!(!fixture.save(&state(1)));
    assert_eq!(fixture.restart(), listing(&as_typed));
}

#[test]
fn unknown_keys_survive_a_save() {
    let text = r#"{"future": [9007199254740993], "format": 1, "policy": ["a"]}"#;
    let fixture = Fixture::with(&[("settings.json", text)]);
    assert!(fixture.save(&state(2)));
    insta::assert_snapshot!(fixture.restart()["settings.json"], @r#"
    {
      "format": 1,
      "user": {
        "zoom": 2
      },
      "policy": [],
      "future": [
        9007199254740993
      ]
    }
    "#);
}

#[test]
fn a_newer_format_is_refused_with_its_bytes_untouched() {
    let fixture = Fixture::new();
    fixture.save(&state(1));
    let newer = [("settings.json", r#"{"format": 2, "user": "another shape"}"#)];
    fixture.write(newer[0].0, newer[0].1);
    let lock = fixture.home.lock().unwrap();
    assert_eq!(DOCUMENT.load(&lock).unwrap_err().kind(), ErrorKind::NewerFormat);
    insta::assert_snapshot!(fixture.explain(&DOCUMENT.save(&lock, &state(2)).unwrap_err()), @"home/settings.json has format 2, and this release reads formats up to 1; use the newer release that wrote it; the file was not changed");
    drop(lock);
    assert_eq!(fixture.restart(), listing(&newer));
}

#[test]
fn migrations_run_in_order_from_the_files_format() {
    const THIRD: Document<State> = Document::new(SETTINGS, 3).with_migration(|from, object| {
        let policy = object.entry("policy").or_insert(json!([]));
        policy.as_array_mut().unwrap().push(format!("from {from}").into());
    });
    let policy = |text: &str| THIRD.decode(text.as_bytes()).unwrap().policy;
    assert_eq!(policy(r#"{"format": 1}"#), ["from 1", "from 2"]);
    assert_eq!(policy(r#"{"format": 2}"#), ["from 2"]);
    assert!(THIRD.decode(&THIRD.encode(&state(1)).unwrap()).unwrap().policy.is_empty());
}

#[test]
fn a_value_that_would_not_load_is_not_saved() {
    let fixture = Fixture::new();
    let lock = fixture.home.lock().unwrap();
    let numbers = Document::<BTreeMap<String, f64>>::new(SETTINGS, 1);
    for (key, number) in [("zoom", f64::NAN), ("format", 1.0)] {
        let error = numbers.save(&lock, &[(key.to_owned(), number)].into()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unstorable);
    }
    let deep = (0..200).fold(json!(1), |inner, _| json!({ "a": inner }));
    let deep: BTreeMap<String, Json> = [("a".to_owned(), deep)].into();
    assert_eq!(
        Document::new(SETTINGS, 1).save(&lock, &deep).unwrap_err().kind(),
        ErrorKind::Unstorable
    );
    assert!(!fixture.path("settings.json").exists());
}

#[test]
fn the_last_good_save_outlives_any_number_of_power_cuts() {
    let fixture = Fixture::new();
    fixture.save(&state(1));
    fixture.save(&state(2));
    for damage in [&[][..], &[0; 200], b"{\"user\": {\0\0\0\0\0\0"].repeat(2) {
        fixture.write("settings.json", damage);
        assert_eq!(DOCUMENT.peek(&fixture.home).unwrap().value, state(2));
        assert_eq!(fs::read(fixture.path("settings.json")).unwrap(), damage);
        for start in 0..6 {
            let loaded = DOCUMENT.load(&fixture.home.lock().unwrap()).unwrap();
            assert_eq!((loaded.value, loaded.warnings.len()), (state(2), usize::from(start == 0)));
        }
    }
    let mut kept: Vec<_> = files(&fixture.path("damaged")).values().map(String::len).collect();
    kept.sort();
    assert_eq!(kept, [0, 16, 200]);
}

#[test]
fn without_a_good_save_damage_gives_the_defaults_and_says_so() {
    let fixture = Fixture::with(&[("settings.json", ""), (".last-good/settings.json", "{\"us")]);
    let loaded = DOCUMENT.load(&fixture.home.lock().unwrap()).unwrap();
    assert_eq!(loaded.value, State::default());
    insta::assert_snapshot!(fixture.portable(&loaded.warnings[0]), @"home/settings.json: the file is empty; with no good save left, the defaults take over; check that your latest changes are there");
    assert_eq!(files(&fixture.path("damaged")).len(), 2);
}

#[test]
fn a_slip_stays_to_be_corrected_and_is_kept_when_a_change_replaces_it() {
    let fixture = Fixture::new();
    fixture.save(&state(1));
    let edit = "{\n  \"user\": {\"zoom\": 5,}\n}";
    fixture.write("settings.json", edit);
    let loaded = DOCUMENT.load(&fixture.home.lock().unwrap()).unwrap();
    assert_eq!(loaded.value, state(1));
    insta::assert_snapshot!(fixture.portable(&loaded.warnings[0]), @"home/settings.json:2:22: invalid JSON: trailing comma; the last good save applies meanwhile; remove the comma before this bracket");
    assert!(!fixture.save(&state(1)));
    assert_eq!(fixture.restart()["settings.json"], edit);

    fs::remove_dir_all(fixture.path("damaged")).unwrap();
    assert!(fixture.save(&state(2)));
    assert_eq!(Vec::from_iter(files(&fixture.path("damaged")).into_values()), [edit]);
}

#[test]
fn a_correct_edit_becomes_the_last_good_save() {
    let fixture = Fixture::with(&[("settings.json", r#"{"user": {"zoom": 7}}"#)]);
    assert_eq!(fixture.load(), state(7));
    fixture.write("settings.json", "");
    assert_eq!(fixture.load(), state(7));
}

#[test]
fn slips_get_their_line_and_column_and_no_value_is_quoted() {
    let slips: [&[u8]; 15] = [
        b"{\"policy\": [\"sk-1\"]\n \"user\": {}}",
        b"\xEF\xBB\xBF{\r\n\"policy\": [\"\xC3\xBC\xC3\xBC\", sk-1]}",
        b"{\n  // note\n}",
        b"{\"future\": True}",
        "{“user”: {}}".as_bytes(),
        br#"{"policy": ["C:\Users"]}"#,
        b"{\"policy\": [\"sk-1\"]\n",
        b"{\"user\": {},\n \"user\": {}}",
        b"{\"user\": {\n  \"zoom\": \"sk-1, expected sk-1\"}}",
        b"{\"policy\": [\"a\",\n 12345]}",
        b"{\"policy\": \"sk-1\"}",
        b"{\"format\": \"1\"}",
        b"\"sk-1\"",
        b"{\"policy\": [\"B\xFCro\"]}",
        b"{\0}\0",
    ];
    let explain = |bytes: &[u8]| {
        let fixture = Fixture::new();
        fixture.write("settings.json", bytes);
        let error = DOCUMENT.save(&fixture.home.lock().unwrap(), &state(1)).unwrap_err();
        assert_eq!(fs::read(fixture.path("settings.json")).unwrap(), bytes);
        fixture.explain(&error)
    };
    insta::assert_snapshot!(slips.map(explain).join("\n"), @r"
    home/settings.json:2:2: invalid JSON: expected `,` or `}`; correct the file at that place
    home/settings.json:2:18: invalid JSON: expected value; put text in double quotes
    home/settings.json:2:3: invalid JSON: key must be a string; remove the comment; JSON has none
    home/settings.json:1:12: invalid JSON: expected value; write `true` and `false` in lower case
    home/settings.json:1:2: invalid JSON: key must be a string; use straight double quotes
    home/settings.json:1:17: invalid JSON: invalid escape; write each backslash twice, as in `C:\\Users`
    home/settings.json:1:20: the JSON ends too early; add the closing quote or bracket that is missing
    home/settings.json:2:7: invalid JSON: this key is already in the object; correct the file at that place
    home/settings.json:2:11: `user.zoom` must be a whole number from 0 that is not too large; correct the file at that place
    home/settings.json:2:2: `policy[1]` must be a string; correct the file at that place
    home/settings.json:1:12: `policy` must be a list; correct the file at that place
    home/settings.json:1:12: `format` must be a whole number from 1; correct the file at that place
    home/settings.json:1:1: the file is no JSON object; enclose it in `{` and `}`
    home/settings.json: the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8
    home/settings.json: the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8
    ");
}

#[test]
fn files_as_windows_saves_them_load() {
    let text = "\u{feff}{\r\n  \"policy\": [\"Büro\"]\r\n}\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        assert_eq!(DOCUMENT.decode(bytes).unwrap().policy, ["Büro"]);
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    let fixture = Fixture::new();
    let real = fixture.folder.path().join("dotfiles/notes.json");
    fs::create_dir(fixture.home.root()).unwrap();
    std::os::unix::fs::symlink("../dotfiles/notes.json", fixture.path("settings.json")).unwrap();
    fixture.save(&state(1));
    assert_eq!(mode(&real), 0o600);
    set_mode(&real, 0o664);
    fixture.save(&state(2));
    fs::write(&real, "").unwrap();
    assert_eq!(fixture.load(), state(2));
    assert!(fixture.path("settings.json").is_symlink());
    assert_eq!(DOCUMENT.decode(&fs::read(&real).unwrap()).unwrap(), state(2));
    assert_eq!((mode(&real), mode(&fixture.path(".last-good/settings.json"))), (0o664, 0o600));
}

#[cfg(unix)]
#[test]
fn a_read_only_file_is_read_and_not_replaced() {
    let fixture = Fixture::new();
    fixture.save(&state(1));
    set_mode(&fixture.path("settings.json"), 0o444);
    let error = DOCUMENT.save(&fixture.home.lock().unwrap(), &state(2)).unwrap_err();
    assert_eq!((error.kind(), fixture.load()), (ErrorKind::Denied, state(1)));
}

#[test]
fn a_stopped_save_leaves_the_old_or_the_new_state() {
    let good = r#"{"user": {"zoom": 1}}"#;
    let with_copy = |text| [("settings.json", text), (".last-good/settings.json", good)];
    for before in [&[][..], &with_copy(good), &with_copy(""), &with_copy("{,}")] {
        let old = if before.is_empty() { State::default() } else { state(1) };
        fault::at_every_step(|fault| {
            let fixture = Fixture::with(before);
            let outcome = fault.during(|| {
                let lock = fixture.home.lock()?;
                DOCUMENT.load(&lock)?;
                DOCUMENT.save(&lock, &state(2))
            });
            let found = fixture.load();
            match outcome {
                Ok(_) => assert_eq!(found, state(2), "{fault:?}"),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::DiskFull);
                    assert!(found == old || (fault.is_crash() && found == state(2)), "{fault:?}");
                }
            }
            let left = fixture.restart();
            assert!(!left.contains_key(".settings.json.saving"));
            if let Some((_, unreadable)) = before.first().filter(|(_, text)| *text != good) {
                assert!(left.values().any(|text| text == unreadable), "{fault:?}");
            }
        });
    }
}

fn count(home: &Home, key: &str) {
    let lock = home.lock().unwrap();
    let mut state = DOCUMENT.load(&lock).unwrap().value;
    *state.user.entry(key.to_owned()).or_default() += 1;
    DOCUMENT.save(&lock, &state).unwrap();
}

#[test]
fn no_change_of_eight_processes_with_two_threads_each_is_lost() {
    if let Some(root) = std::env::var_os("COUNT_IN_HOME") {
        let (home, key) = (home_at(root), std::process::id().to_string());
        let work = || (0..5).for_each(|_| count(&home, &key));
        return std::thread::scope(|scope| drop([scope.spawn(work), scope.spawn(work)]));
    }
    let fixture = Fixture::new();
    let this_test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &this_test]).env("COUNT_IN_HOME", fixture.home.root());
    for mut child in [(); 8].map(|()| command.stdout(Stdio::null()).spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(Vec::from_iter(fixture.load().user.into_values()), [10; 8]);
}
