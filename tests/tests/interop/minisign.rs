//! Keys and signatures, exchanged with the real minisign.

use moonkeep_tests::{Server, id, machine};

use crate::nginx::{assign, publish, sync};
use crate::programs::shell;

#[test]
fn each_program_verifies_what_the_other_signs_with_the_keys_of_either() {
    let (machine, server) = (machine!(), Server::start());
    let archive = format!("www/{}.zip", id(1));
    assign(&machine, server.url());
    shell(
        &machine,
        "moonkeep plugin keygen ours.key
         echo sesame | moonkeep plugin keygen safe.key --encrypt
         minisign -G -W -s theirs.key -p theirs.pub
         mkdir etc/mindwork-ai-studio/trusted_keys
         cp *.pub etc/mindwork-ai-studio/trusted_keys",
    );
    for key in ["ours", "safe", "theirs"] {
        publish(&machine, "CHAT");
        let verified = shell(
            &machine,
            &format!(
                "echo sesame | moonkeep plugin sign {archive} --key {key}.key
                 minisign -V -H -m {archive} -p {key}.pub
                 echo sesame | minisign -S -s {key}.key -m {archive}"
            ),
        );
        assert!(verified.contains(&format!("file:{}.zip", id(1))), "{verified}");
        server.mirror(&machine.path("www"));
        sync(&machine, "updated", "", "CHAT");

        publish(&machine, "PLUGINS");
        server.mirror(&machine.path("www"));
        sync(&machine, "failed", "does not match its signature", "CHAT");

        // The format of releases before 0.10.
        shell(&machine, &format!("echo sesame | minisign -S -l -s {key}.key -m {archive}"));
        server.mirror(&machine.path("www"));
        sync(&machine, "updated", "", "PLUGINS");
    }

    let reported = &machine.json(&["report"])["configurations"][0];
    assert_eq!(reported["hash"], shell(&machine, &format!("sha256sum {archive}"))[..64]);

    let with_comment = |comment| {
        shell(&machine, &format!("minisign -S -s theirs.key -m {archive} -t '{comment}'"));
        server.mirror(&machine.path("www"));
    };
    with_comment(format!("timestamp:1700000000 file:{}.zip", id(1)));
    sync(&machine, "failed", "older than that of the installed version", "PLUGINS");
    with_comment("Release 2".to_owned());
    sync(&machine, "failed", "lacks `file:` or `timestamp:`", "PLUGINS");
}
