//! The ELEVATE combinators, for any kind of tree.

/// What a strategy walks over.
pub trait Tree: Clone {
    /// What is known about a node's surroundings.
    type Context;

    /// Rebuilds the node from what `child` makes of each of its children, in order.
    fn map_children<E>(
        &self,
        context: &Self::Context,
        child: impl FnMut(&Self, &Self::Context) -> Result<Self, E>,
    ) -> Result<Self, E>;

    /// Replaces the first `limit` children of which `child` makes something, or is `None` if there are none.
    /// A tree with wide nodes overrides this to stop early.
    fn replace_children<E>(
        &self,
        limit: usize,
        context: &Self::Context,
        mut child: impl FnMut(&Self, &Self::Context) -> Result<Option<Self>, E>,
    ) -> Result<Option<Self>, E> {
        let mut replaced = 0;
        let new = self.map_children(context, |old, context| {
            let new = if replaced < limit { child(old, context)? } else { None };
            replaced += usize::from(new.is_some());
            Ok(new.unwrap_or_else(|| old.clone()))
        })?;
        Ok((replaced > 0).then_some(new))
    }
}

/// Why a strategy gave no result.
#[derive(Debug)]
pub enum Stop<R> {
    /// It does not apply here. Choice and the traversals go on.
    Fail(R),
    /// The strategy is wrong. Nothing catches this.
    Error(R),
}

/// The reason for a failure that a combinator has to give itself.
pub trait Reason {
    fn no_child() -> Self;
}

pub type Outcome<T, R> = Result<T, Stop<R>>;

/// A strategy as a function.
pub type Apply<'a, T, R> = &'a mut dyn FnMut(&T, &<T as Tree>::Context) -> Outcome<T, R>;

/// A strategy with the test that says where it is wanted.
pub trait Located<T: Tree, R> {
    fn matches(&mut self, tree: &T, context: &T::Context) -> Outcome<bool, R>;
    fn apply(&mut self, tree: &T, context: &T::Context) -> Outcome<T, R>;
}

/// A failure as `None`.
pub fn attempt<T, R>(outcome: Outcome<T, R>) -> Outcome<Option<T>, R> {
    match outcome {
        Err(Stop::Fail(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// `s` on every child; fails if it fails on any.
pub fn all<T: Tree, R>(tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    tree.map_children(context, s)
}

/// `s` on the first child where it applies.
pub fn one<T: Tree, R: Reason>(tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    up_to(1, tree, context, s)
}

/// `s` on every child where it applies; fails if that is none.
pub fn some<T: Tree, R: Reason>(tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    up_to(usize::MAX, tree, context, s)
}

/// `s <+ one(topDown(s))`
pub fn top_down<T: Tree, R: Reason>(tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    match attempt(s(tree, context))? {
        Some(new) => Ok(new),
        None => one(tree, context, &mut |child, context| top_down(child, context, s)),
    }
}

/// `one(bottomUp(s)) <+ s`
pub fn bottom_up<T: Tree, R: Reason>(tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    match attempt(one(tree, context, &mut |child, context| bottom_up(child, context, s)))? {
        Some(new) => Ok(new),
        None => s(tree, context),
    }
}

/// `all(tryAll(s)) ; try(s)`
pub fn try_all<T: Tree, R>(tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    let tree = all(tree, context, &mut |child, context| try_all(child, context, s))?;
    Ok(attempt(s(&tree, context))?.unwrap_or(tree))
}

/// `try(s ; repeat(s))`. `progress` sees each step, from the old tree to the new, and may stop it.
pub fn repeat<T: Tree, R>(
    tree: &T,
    context: &T::Context,
    s: Apply<T, R>,
    mut progress: impl FnMut(&T, &T) -> Result<(), R>,
) -> Outcome<T, R> {
    let mut tree = tree.clone();
    while let Some(next) = attempt(s(&tree, context))? {
        progress(&tree, &next).map_err(Stop::Error)?;
        tree = next;
    }
    Ok(tree)
}

/// The strategy at match number `n`, counted from 1 with outer matches first. `matches` counts those seen.
pub fn at_nth<T: Tree, R>(
    n: usize,
    matches: &mut usize,
    tree: &T,
    context: &T::Context,
    located: &mut impl Located<T, R>,
) -> Outcome<T, R> {
    if *matches >= n {
        return Ok(tree.clone());
    }
    *matches += usize::from(located.matches(tree, context)?);
    if *matches == n {
        return located.apply(tree, context);
    }
    tree.map_children(context, |child, context| at_nth(n, matches, child, context, located))
}

/// The strategy at up to `limit` matches, each after those inside it. `matches` counts them.
pub fn inside_out<T: Tree, R>(
    limit: usize,
    matches: &mut usize,
    tree: &T,
    context: &T::Context,
    located: &mut impl Located<T, R>,
) -> Outcome<T, R> {
    let tree =
        tree.map_children(context, |child, context| inside_out(limit, matches, child, context, located))?;
    if *matches < limit && located.matches(&tree, context)? {
        *matches += 1;
        return located.apply(&tree, context);
    }
    Ok(tree)
}

fn up_to<T: Tree, R: Reason>(limit: usize, tree: &T, context: &T::Context, s: Apply<T, R>) -> Outcome<T, R> {
    let new = tree.replace_children(limit, context, |child, context| attempt(s(child, context)))?;
    new.ok_or_else(|| Stop::Fail(R::no_child()))
}
