//! `--report`.

use crate::sandbox::Sandbox;

const SCALE: &str = "def scale{n}(xs: Array[n, f64]) = xs |> map(fun(x => x * 2.0))
    strategy open = split(x, oneOf(4, 0)) <+ fail";

/// Checks what every page has in common, and gives its text.
fn page(sandbox: &Sandbox) -> String {
    let page = sandbox.text("r.html");
    assert_eq!(page.matches("<svg").count(), 2);
    for part in ["http", "src=", "<script", "url(", "NaN", "\"inf", ",inf"] {
        assert!(!page.contains(part), "{part} in {page}");
    }
    page
}

#[test]
fn a_search_shows_its_trials_its_strategy_and_its_loops() {
    let sandbox = Sandbox::with(SCALE);
    sandbox.risec("tune p.rise --size n=64 --strategy open --threads 1 --report r.html").succeeds();
    let page = page(&sandbox);
    for part in [
        "n = 64",
        "against trials",
        "GFLOP/s in f64",
        "split(x, 4) &lt;+ fail",
        "for x.i &lt; 4",
        "1 trial failed",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    // The chosen trial, and the kernel under the roofs.
    assert_eq!(page.matches("<circle class=\"kernel\"").count(), 2);
}

#[test]
fn a_kernel_without_floats_has_no_place_on_the_roofline() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, u8]) = xs |> map(fun(x => x + 1))");
    assert!(sandbox.risec("bench p.rise --size n=0 --json --report r.html").succeeds().starts_with('{'));
    let page = page(&sandbox);
    assert!(page.contains("against samples") && page.contains("no float arithmetic"), "{page}");
    assert!(!page.contains("<circle class=\"kernel\""));
}

#[test]
fn a_report_never_replaces_the_program() {
    Sandbox::with(SCALE)
        .risec("bench p.rise --size n=1 --report p.rise")
        .fails_briefly("would be overwritten");
}
