//! Decides which tool and which text may reach which model.
