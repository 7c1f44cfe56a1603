//! The real calls, made to COM objects in this process that stand in for what Wine lacks. They are written by hand
//! from the documentation, so they show the sequence of calls and not how Windows answers it.

mod automation;
mod page;

use windows::Win32::System::Com::CoIncrementMTAUsage;

#[test]
fn a_code_page_gets_its_own_characters_and_no_look_alikes() {
    let encode = super::console::encode;
    assert_eq!((encode(949, '한'), encode(936, '山')), (Some(vec![0xc7, 0xd1]), Some(vec![0xc9, 0xbd])));
    assert_eq!((encode(936, '한'), encode(437, 'ā'), encode(949, '🙂')), (None, None, None));
}

#[test]
fn the_systems_own_automation_client_can_be_made() {
    // SAFETY: no arguments.
    unsafe { CoIncrementMTAUsage() }.unwrap();
    assert_eq!(super::uia::Lazy::default().client().map(drop), Ok(()));
}
