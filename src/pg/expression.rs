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
pub(super) unsafe fn node_as<'a, T>(node: *mut Node, tag: NodeTag) -> Option<&'a T> {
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
                PgList::<Node>::from_pg(cast.args).head().filter(|_| is_builtin_cast)?
            }
        })
    }
}

impl Expression {
    /// The first argument of each call to `function`, where that is a constant; and whether the call passes anything but
    /// an empty text at `other_place`, which counts from 0.
    pub fn first_arguments(&self, function: Oid, other_place: i32) -> Vec<(String, bool)> {
        type Search = (Oid, i32, Vec<(String, bool)>);
        #[pgrx::pg_guard]
        unsafe extern "C-unwind" fn visit(node: *mut Node, search: *mut c_void) -> bool {
            // SAFETY: the walker passes null or a node, and the search that it was given below.
            unsafe {
                let (function, other_place, found) = &mut *search.cast::<Search>();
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
                    found.extend(argument_at(0).and_then(|first| constant_text(first)).map(|first| (first, has_other)));
                }
                !node.is_null() && pg_sys::expression_tree_walker(node, Some(visit), search)
            }
        }
        let mut search: Search = (function, other_place, Vec::new());
        // SAFETY: the tree is PostgreSQL's, and the search outlives the walk.
        unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| visit(self.0, (&raw mut search).cast())) };
        search.2
    }
}
