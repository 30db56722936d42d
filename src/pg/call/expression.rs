//! The calls in a stored expression. pgrx has no walker of expression trees.

use super::text;
use super::value::{FromSql, required};
use id_gen_core::Result;
use pgrx::PgList;
use pgrx::pg_sys::{self, Datum, FuncExpr, Node, NodeTag, Oid};
use std::ffi::c_void;

/// A `pg_node_tree`, which only PostgreSQL can write.
pub struct Expression(*mut Node);

impl FromSql for Expression {
    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: it is stored as a `bytea` is, and PostgreSQL wrote it.
        Ok(Self(unsafe { pg_sys::stringToNode(text::c_string(required::<&[u8]>(datum, name)?).as_ptr()) }.cast()))
    }
}

/// # Safety
/// `node` is null or a node, and `T` is the structure of `tag`.
pub(in crate::pg) unsafe fn node_as<'a, T>(node: *mut Node, tag: NodeTag) -> Option<&'a T> {
    // SAFETY: by the contract above.
    unsafe { node.as_ref().filter(|node| node.type_ == tag).map(|_| &*node.cast()) }
}

/// What lies under PostgreSQL's own casts, other than `function`.
///
/// # Safety
/// `node` is an expression.
unsafe fn under_casts(node: *mut Node, function: Oid) -> *mut Node {
    use pg_sys::CoercionForm::{COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST};
    // SAFETY: each node is read as its tag says.
    unsafe {
        let inner = match (*node).type_ {
            NodeTag::T_RelabelType => Some((*node.cast::<pg_sys::RelabelType>()).arg.cast()),
            NodeTag::T_CollateExpr => Some((*node.cast::<pg_sys::CollateExpr>()).arg.cast()),
            NodeTag::T_CoerceToDomain => Some((*node.cast::<pg_sys::CoerceToDomain>()).arg.cast()),
            _ => node_as::<FuncExpr>(node, NodeTag::T_FuncExpr)
                .filter(|cast| [COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST].contains(&cast.funcformat))
                .filter(|cast| cast.funcid.to_u32() < pg_sys::FirstNormalObjectId && cast.funcid != function)
                .and_then(|cast| PgList::<Node>::from_pg(cast.args).head()),
        };
        inner.map_or(node, |inner| under_casts(inner, function))
    }
}

/// A constant, under any casts between PostgreSQL's own string types. Nothing is evaluated.
///
/// # Safety
/// `node` is an expression.
unsafe fn constant_text(node: *mut Node) -> Option<String> {
    // SAFETY: the node is read as its tag says, and a constant as its type says.
    unsafe {
        let constant = node_as::<pg_sys::Const>(under_casts(node, Oid::INVALID), NodeTag::T_Const)?;
        match constant.consttype {
            _ if constant.constisnull => None,
            pg_sys::NAMEOID => text::from_c(constant.constvalue.cast_mut_ptr()),
            pg_sys::TEXTOID | pg_sys::VARCHAROID | pg_sys::BPCHAROID => {
                Some(text::from_database(text::varlena_bytes(constant.constvalue)))
            }
            _ => None,
        }
    }
}

impl Expression {
    /// The first argument of each call to `function`, where that is a constant; whether the call passes anything but an
    /// empty text at `other_place`, which counts from 0; and whether the expression is only that call, casts aside.
    pub fn first_arguments(&self, function: Oid, other_place: i32) -> Vec<(String, bool, bool)> {
        type Search = (Oid, i32, *mut Node, Vec<(String, bool, bool)>);
        #[pgrx::pg_guard]
        unsafe extern "C-unwind" fn visit(node: *mut Node, search: *mut c_void) -> bool {
            // SAFETY: the walker passes null or a node, and the search that it was given below.
            unsafe {
                let (function, other_place, root, found) = &mut *search.cast::<Search>();
                if let Some(call) =
                    node_as::<FuncExpr>(node, NodeTag::T_FuncExpr).filter(|call| call.funcid == *function)
                {
                    let arguments = PgList::<Node>::from_pg(call.args);
                    let argument_at = |wanted: i32| {
                        (0..).zip(arguments.iter_ptr()).find_map(|(place, argument)| {
                            match node_as::<pg_sys::NamedArgExpr>(argument, NodeTag::T_NamedArgExpr) {
                                Some(named) => (named.argnumber == wanted).then(|| named.arg.cast()),
                                None => (place == wanted).then_some(argument),
                            }
                        })
                    };
                    let has_other =
                        argument_at(*other_place).is_some_and(|other| constant_text(other) != Some(String::new()));
                    found.extend(
                        argument_at(0)
                            .and_then(|first| constant_text(first))
                            .map(|first| (first, has_other, node == *root)),
                    );
                }
                !node.is_null() && pg_sys::expression_tree_walker(node, Some(visit), search)
            }
        }
        // SAFETY: the tree is PostgreSQL's.
        let root = unsafe { under_casts(self.0, function) };
        let mut search: Search = (function, other_place, root, Vec::new());
        // SAFETY: the tree is PostgreSQL's, and the search outlives the walk.
        unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| visit(self.0, (&raw mut search).cast())) };
        search.3
    }
}

/// Raises PostgreSQL's syntax error for a text that would end the parentheses or the statement that it is put in.
pub fn check_syntax(expression: &str) {
    let expression = text::c_string(text::to_database(expression));
    // SAFETY: it is a C string.
    unsafe { pg_sys::raw_parser(expression.as_ptr(), pg_sys::RawParseMode::RAW_PARSE_PLPGSQL_EXPR) };
}
