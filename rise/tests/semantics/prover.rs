//! What the prover must be able to show, because tiling and bounds checks rest on it.

use rise::{Facts, Nat};

use crate::support::size;

fn sizes() -> [Nat; 2] {
    ["n", "m"].map(|label| size(label).1)
}

/// One index below each extent, on top of `facts`.
fn loops<const N: usize>(mut facts: Facts, extents: [Nat; N]) -> (Facts, [Nat; N]) {
    let indices = extents.map(|extent| {
        let (symbol, index) = size("i");
        facts = facts.with_index(&symbol, &extent);
        index
    });
    (facts, indices)
}

fn equal(a: Nat, b: impl Into<Nat>) -> Facts {
    let gap = a - b;
    Facts::default().assume(&gap).assume(&-&gap)
}

#[test]
fn tiles_that_are_rounded_up() {
    let [n, _] = sizes();
    let (facts, [i, j]) = loops(Facts::default(), [(&n + 5) / 6, 6.into()]);
    let k = &i * 6 + &j;
    assert!(facts.proves_le(&1.into(), &n));
    assert!(facts.proves_le(&(&i * 6), &(&n - 1)));
    assert_eq!(facts.simplify(&(&k / 6)), i);
    assert_eq!(facts.simplify(&(&k % 6)), j);
    assert_eq!(facts.decide(&(&n - 1 - &k)), None);
    assert!(facts.proves_in_range(&k.least(&(&n - 1)), &n));
    assert_eq!(facts.assume(&(&n - 1 - &k)).simplify(&k.clamp_below(&n)), k);
    assert_eq!(facts.assume(&(&n - &i * 6 - 6)).simplify(&k.clamp_below(&n)), k);
}

#[test]
fn whole_tiles() {
    let [n, _] = sizes();
    let (facts, [i, j]) = loops(Facts::default(), [&n / 6, 6.into()]);
    assert!(facts.proves_lt(&(i * 6 + j), &n));
    let (facts, [rest]) = loops(Facts::default(), [&n % 6]);
    assert!(facts.proves_lt(&(&n / 6 * 6 + rest), &n));
}

#[test]
fn tiles_of_tiles() {
    let [n, _] = sizes();
    let (facts, [jo, ji]) = loops(Facts::default(), [n.clone(), 16.into()]);
    assert_eq!(facts.simplify(&((&jo * 16 + &ji) / 32)), &jo / 2);
    assert_eq!(facts.simplify(&((&jo * 16 + &ji) % 32)), jo % 2 * 16 + ji);
    let tiles = n.div_ceil(&6.into());
    assert!(Facts::default().proves_le(&tiles, &(tiles.div_ceil(&8.into()) * 8)));
    assert!(Facts::default().proves_le(&n, &(tiles.div_ceil(&8.into()) * 48)));
}

#[test]
fn flattened_indices() {
    let [n, m] = sizes();
    let (facts, [i, j]) = loops(Facts::default(), [n.clone(), m.clone()]);
    let k = &i * &m + &j;
    assert!(facts.proves_in_range(&k, &(&n * &m)));
    assert_eq!(facts.simplify(&(&k / &m)), i);
    assert_eq!(facts.simplify(&(&k % &m)), j);

    let (facts, [k]) = loops(Facts::default(), [&n * &m]);
    assert!(facts.proves_in_range(&(&k / &m), &n));
    assert!(facts.proves_in_range(&(&k % &m), &m));
    assert_eq!(facts.simplify(&(&k / &m * &m + &k % &m)), k);
}

#[test]
fn flattened_indices_of_padded_rows() {
    let [n, m] = sizes();
    let (rows, width) = (&n + 2, &m + 2);
    let (facts, [i, j]) = loops(Facts::default(), [rows.clone(), width.clone()]);
    assert_eq!(facts.simplify(&((&i * &width + &j) / &width)), i);
    let (facts, [k]) = loops(Facts::default(), [&rows * &width]);
    assert!(facts.proves_in_range(&(k / width), &rows));
}

#[test]
fn divisibility() {
    let [n, m] = sizes();
    let facts = equal(&n % 4, 0);
    assert!(facts.proves_eq(&(&n / 4 * 4), &n));
    assert!(facts.proves_eq(&n.div_ceil(&4.into()), &(&n / 4)));
    assert!(facts.proves_eq(&(&n / 2 * 2), &n));
    assert!(facts.proves_eq(&(&n / 4 * 4 * &m), &(&n * &m)));
    assert!(facts.proves_eq(&(n.div_ceil(&2.into()) * 2), &n));
    assert!(!facts.proves_eq(&(&n / 8 * 8), &n));
    assert!(equal(&n % &m, 0).assume(&(&m - 1)).proves_eq(&(&n / &m * &m), &n));
}

#[test]
fn equal_sizes() {
    let [n, m] = sizes();
    let facts = equal(n.clone(), &m);
    assert!(facts.proves_eq(&(&n * &n), &(&m * &m)));
    assert!(facts.proves_eq(&n.div_ceil(&4.into()), &m.div_ceil(&4.into())));
}

#[test]
fn clamps() {
    let [n, m] = sizes();
    let (facts, [i, d]) = loops(Facts::default(), [n.clone(), 3.into()]);
    assert_eq!(facts.simplify(&i.clamp_below(&n)), i);
    assert_eq!(facts.simplify(&(&i + &d).clamp_below(&(&n + 2))), &i + &d);
    assert_eq!(facts.simplify(&(&i - 1).clamp_below(&n)), (&i - 1).greatest(&0.into()));
    assert_eq!(facts.simplify(&(&i + 1).clamp_below(&n)), (&i + 1).least(&(&n - 1)));
    let clamped = (&i + d - m).clamp_below(&n);
    assert!(facts.proves_in_range(&clamped, &n));
    assert_eq!(facts.simplify(&clamped.clamp_below(&n)), facts.simplify(&clamped));
    assert_eq!(facts.decide(&(i - n)), Some(false));
}
