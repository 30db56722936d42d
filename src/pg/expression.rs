//! Expression trees: the calls in a stored one, and why a call is being evaluated.

use super::text;
use super::value::{FromSql, ToSql};
use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, FuncExpr, FunctionCallInfo, Node, NodeTag, Oid};
use std::ffi::{CStr, c_void};

/// A `pg_node_tree`, which only PostgreSQL can write.
pub struct Expression(*mut Node);

impl FromSql for Expression {
    unsafe fn from_sql(datum: Datum, _: &str) -> Result<Self> {
        // SAFETY: it is stored as a `text` is.
        Ok(Self(unsafe { pg_sys::stringToNode(pg_sys::text_to_cstring(datum.cast_mut_ptr())) }.cast()))
    }
}

/// # Safety
/// `list` is null or a list of nodes.
unsafe fn nodes<'a>(list: *mut pg_sys::List) -> impl Iterator<Item = *mut Node> + 'a {
    // SAFETY: by the contract above.
    unsafe {
        let cells =
            list.as_ref().map_or(&[][..], |list| std::slice::from_raw_parts(list.elements, list.length as usize));
        cells.iter().map(|cell| cell.ptr_value.cast())
    }
}

/// # Safety
/// `node` is null or a node, and `T` is the structure of `tag`.
unsafe fn node_as<'a, T>(node: *mut Node, tag: NodeTag) -> Option<&'a T> {
    // SAFETY: by the contract above.
    unsafe { node.as_ref().filter(|node| node.type_ == tag).map(|_| &*node.cast()) }
}

/// A constant, under any casts between PostgreSQL's own string types. Nothing is evaluated.
///
/// # Safety
/// `node` is an expression.
unsafe fn constant_text(node: *mut Node) -> Option<String> {
    // SAFETY: each node is read as its tag says, and a constant as its type says.
    unsafe {
        constant_text(match (*node).type_ {
            NodeTag::T_Const => {
                let constant = Some(&*node.cast::<pg_sys::Const>()).filter(|constant| !constant.constisnull)?;
                return match constant.consttype {
                    pg_sys::NAMEOID => text::from_c(constant.constvalue.cast_mut_ptr()),
                    pg_sys::TEXTOID | pg_sys::VARCHAROID | pg_sys::BPCHAROID => {
                        Some(text::from_database(text::varlena_bytes(constant.constvalue)))
                    }
                    _ => None,
                };
            }
            NodeTag::T_RelabelType => (*node.cast::<pg_sys::RelabelType>()).arg.cast(),
            NodeTag::T_CollateExpr => (*node.cast::<pg_sys::CollateExpr>()).arg.cast(),
            NodeTag::T_CoerceToDomain => (*node.cast::<pg_sys::CoerceToDomain>()).arg.cast(),
            _ => {
                use pg_sys::CoercionForm::{COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST};
                let cast = node_as::<FuncExpr>(node, NodeTag::T_FuncExpr)?;
                let is_builtin_cast = [COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST].contains(&cast.funcformat)
                    && cast.funcid.to_u32() < pg_sys::FirstNormalObjectId;
                nodes(cast.args).next().filter(|_| is_builtin_cast)?
            }
        })
    }
}

impl Expression {
    /// The first argument of each call to `function`, where that is a constant.
    pub fn first_arguments(&self, function: Oid) -> Vec<String> {
        type Search = (Oid, Vec<String>);
        #[pgrx::pg_guard]
        unsafe extern "C-unwind" fn visit(node: *mut Node, search: *mut c_void) -> bool {
            // SAFETY: the walker passes null or a node, and the search that it was given below.
            unsafe {
                let (function, found) = &mut *search.cast::<Search>();
                if let Some(call) =
                    node_as::<FuncExpr>(node, NodeTag::T_FuncExpr).filter(|call| call.funcid == *function)
                {
                    let first = nodes(call.args).find_map(|argument| {
                        match node_as::<pg_sys::NamedArgExpr>(argument, NodeTag::T_NamedArgExpr) {
                            Some(named) => (named.argnumber == 0).then(|| named.arg.cast()),
                            None => Some(argument),
                        }
                    });
                    found.extend(first.and_then(|argument| constant_text(argument)));
                }
                !node.is_null() && pg_sys::expression_tree_walker(node, Some(visit), search)
            }
        }
        let mut search: Search = (function, Vec::new());
        // SAFETY: the tree is PostgreSQL's, and the search outlives the walk.
        unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| visit(self.0, (&raw mut search).cast())) };
        search.1
    }
}

/// What the planner asks of a support function, and the answer.
pub struct SupportNode(*mut Node);

impl FromSql for SupportNode {
    unsafe fn from_sql(datum: Datum, _: &str) -> Result<Self> {
        Ok(Self(datum.cast_mut_ptr()))
    }
}

impl ToSql for SupportNode {
    fn to_sql(&self) -> Option<Datum> {
        Some(self.0.into())
    }
}

impl SupportNode {
    /// Gives a call that is being planned a place in the query's text. The copy that an estimate evaluates has none.
    pub fn mark_call(&self) -> Self {
        // SAFETY: the request is read as its tag says, and only the copy is changed.
        unsafe {
            let request = node_as::<pg_sys::SupportRequestSimplify>(self.0, NodeTag::T_SupportRequestSimplify);
            Self(request.map_or(std::ptr::null_mut(), |request| {
                let call = pg_sys::copyObjectImpl(request.fcall.cast()).cast::<FuncExpr>();
                (*call).location = 0;
                call.cast()
            }))
        }
    }
}

/// Whether a STABLE function that has `mark_call` for its support is called only to plan or explain a query.
///
/// # Safety
/// `info` is that of the current call.
pub unsafe fn is_only_planned(info: FunctionCallInfo) -> bool {
    // SAFETY: each node is read as its tag says, and the options of an EXPLAIN are `DefElem`s.
    unsafe {
        let call = (*info).flinfo.as_ref().and_then(|site| node_as::<FuncExpr>(site.fn_expr, NodeTag::T_FuncExpr));
        let is_estimate =
            call.is_some_and(|call| call.location < 0 && pg_sys::get_func_support(call.funcid) != Oid::INVALID);
        // Pruning partitions is the one thing that a plain EXPLAIN executes.
        let statement = pg_sys::ActivePortal.as_ref().and_then(|portal| nodes(portal.stmts).next());
        let explain = statement.and_then(|statement| {
            let utility = node_as::<pg_sys::PlannedStmt>(statement, NodeTag::T_PlannedStmt)?.utilityStmt;
            node_as::<pg_sys::ExplainStmt>(utility, NodeTag::T_ExplainStmt)
        });
        let analyzes = |option: *mut Node| {
            let option = option.cast::<pg_sys::DefElem>();
            CStr::from_ptr((*option).defname) == c"analyze" && pg_sys::defGetBoolean(option)
        };
        is_estimate || explain.is_some_and(|explain| !nodes(explain.options).any(analyzes))
    }
}
