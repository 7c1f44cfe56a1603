/* The other standard controls, a canvas, and ways to misbehave. usage: gallery LOG */
#include "app.h"

#include <richedit.h>
#include <windowsx.h>

enum { TABS = 100, TREE, FRUIT, VOLUME, SMALL, LARGE, CITY, TASKS, LETTER, HANG, COPY, STYLE, NOTIFY, STATUS, FIRST_CHOICE, SECOND_CHOICE };

static HWND form, balloon;
static TOOLINFOW balloon_tool;

static HWND item(int id) { return GetDlgItem(form, id); }

static HRESULT WINAPI source_query(IDropSource *own, REFIID kind, void **out) { return E_NOINTERFACE; }
static ULONG WINAPI source_count(IDropSource *own) { return 1; }
static HRESULT WINAPI source_feedback(IDropSource *own, DWORD effect) { return DRAGDROP_S_USEDEFAULTCURSORS; }
static HRESULT WINAPI source_continue(IDropSource *own, BOOL escape, DWORD keys) {
  if (escape || !(keys & MK_LBUTTON)) record("handed", ",\"end\":\"%s\"", escape ? "cancelled" : "dropped");
  return escape ? DRAGDROP_S_CANCEL : keys & MK_LBUTTON ? S_OK : DRAGDROP_S_DROP;
}

/* Hands a drag to the system, which drops wherever the real pointer is. */
static void hand_over(void) {
  static IDropSourceVtbl methods = {source_query, source_count, source_count, source_continue, source_feedback};
  IDropSource source = {&methods};
  IDataObject *data;
  DWORD effect;
  if (SUCCEEDED(OleGetClipboard(&data))) DoDragDrop(data, &source, DROPEFFECT_COPY, &effect);
}

/* Its right end shows a hover, and its lowest strip hands a drag over. */
static LRESULT CALLBACK canvas_procedure(HWND window, UINT message, WPARAM w, LPARAM l) {
  const char *event = message == WM_LBUTTONDOWN                    ? "press"
                      : message == WM_LBUTTONUP                    ? "release"
                      : message == WM_LBUTTONDBLCLK                ? "double"
                      : message == WM_MOUSEMOVE && w & MK_LBUTTON  ? "draw"
                      : message == WM_MOUSEMOVE                    ? "hover"
                                                                   : NULL;
  if (event) record(event, ",\"at\":[%d,%d],\"shift\":%s", GET_X_LPARAM(l), GET_Y_LPARAM(l), w & MK_SHIFT ? "true" : "false");
  if (message == WM_LBUTTONDOWN) SetCapture(window);
  if (message == WM_LBUTTONUP) ReleaseCapture();
  if (message == WM_LBUTTONDOWN && GET_Y_LPARAM(l) >= 100) hand_over();
  if (message == WM_MOUSEMOVE && GET_X_LPARAM(l) >= 300) SendMessageW(item(STATUS), SB_SETTEXTW, 0, (LPARAM)L"Margin");
  if (message == WM_MOUSEWHEEL) {
    record("wheel", ",\"by\":%d", GET_WHEEL_DELTA_WPARAM(w));
    return 0;
  }
  if (message == WM_CONTEXTMENU) {
    HMENU menu = CreatePopupMenu();
    RECT place;
    GetWindowRect(window, &place);
    AppendMenuW(menu, MF_STRING, FIRST_CHOICE, L"&Rotate");
    AppendMenuW(menu, MF_STRING, SECOND_CHOICE, L"&Mirror");
    int choice = TrackPopupMenu(menu, TPM_RETURNCMD, place.left + 20, place.top + 20, 0, form, NULL);
    record("context", ",\"choice\":\"%s\"", choice == FIRST_CHOICE ? "Rotate" : choice ? "Mirror" : "");
    DestroyMenu(menu);
    return 0;
  }
  return DefWindowProcW(window, message, w, l);
}

/* Takes no message until the log has gone. */
static void hang(void) {
  record("hang", "");
  while (GetFileAttributesW(log_path) != INVALID_FILE_ATTRIBUTES) Sleep(20);
  record("awake", "");
}

static void notice(NMHDR *note) {
  NMLISTVIEW *change = (NMLISTVIEW *)note;
  if (note->code == EN_SELCHANGE) record("selection", "");
  if (note->hwndFrom == balloon && note->code == TTN_POP) record("popped", "");
  if (note->code == TCN_SELCHANGE) record("tab", ",\"index\":%d", TabCtrl_GetCurSel(note->hwndFrom));
  if (note->code == TVN_SELCHANGEDW) record("branch", ",\"number\":%d", (int)((NMTREEVIEWW *)note)->itemNew.lParam);
  if (note->code == LVN_ITEMCHANGED && (change->uNewState & LVIS_STATEIMAGEMASK) == INDEXTOSTATEIMAGEMASK(2)) {
    record("task", ",\"index\":%d", change->iItem);
  }
}

static void style_letter(void) {
  SETTEXTEX how = {ST_DEFAULT, CP_ACP};
  PARAFORMAT bullets = {.cbSize = sizeof bullets, .dwMask = PFM_NUMBERING, .wNumbering = PFN_BULLET};
  SendMessageW(item(LETTER), EM_SETTEXTEX, (WPARAM)&how, (LPARAM) "{\\rtf1 Dear {\\b Ada},\\par {\\i two} things\\par Pear\\par Plum}");
  Edit_SetSel(item(LETTER), 21, 29);
  SendMessageW(item(LETTER), EM_SETPARAFORMAT, 0, (LPARAM)&bullets);
  Edit_SetSel(item(LETTER), 0, 4);
  SendMessageW(item(LETTER), EM_SETEVENTMASK, 0, ENM_SELCHANGE);
}

static HWND add_tip(DWORD style, TOOLINFOW *tool) {
  HWND tip = CreateWindowW(TOOLTIPS_CLASSW, NULL, WS_POPUP | TTS_ALWAYSTIP | style, 0, 0, 0, 0, form, NULL, NULL, NULL);
  tool->cbSize = TTTOOLINFOW_V1_SIZE;
  tool->hwnd = form;
  SendMessageW(tip, TTM_ADDTOOLW, 0, (LPARAM)tool);
  return tip;
}

static LRESULT CALLBACK procedure(HWND window, UINT message, WPARAM w, LPARAM l) {
  int id = LOWORD(w), code = HIWORD(w);
  if (message == WM_NOTIFY) notice((NMHDR *)l);
  if (message == WM_HSCROLL && id == TB_ENDTRACK) record("volume", ",\"value\":%d", (int)SendMessageW((HWND)l, TBM_GETPOS, 0, 0));
  if (message == WM_DESTROY) PostQuitMessage(0);
  if (message == WM_CLOSE && Edit_GetModify(item(LETTER)) && MessageBoxW(form, L"Lose the letter?", L"Unsaved", MB_YESNO) != IDYES) return 0;
  if (message == WM_COMMAND) {
    if (id == FRUIT && code == LBN_SELCHANGE) record("fruit", ",\"index\":%d", ListBox_GetCurSel((HWND)l));
    if (id == CITY && code == CBN_EDITCHANGE) record("city", ",\"text\":%s", json_of((HWND)l));
    if (id == SMALL || id == LARGE) {
      record("size", ",\"small\":%d,\"large\":%d", IsDlgButtonChecked(form, SMALL), IsDlgButtonChecked(form, LARGE));
    }
    if (id == COPY) record("letter", ",\"text\":%s", json_of(item(LETTER)));
    if (id == STYLE) style_letter();
    if (id == NOTIFY) {
      SendMessageW(balloon, TTM_TRACKPOSITION, 0, MAKELPARAM(400, 460));
      SendMessageW(balloon, TTM_TRACKACTIVATE, TRUE, (LPARAM)&balloon_tool);
    }
    if (id == HANG) hang();
  }
  return DefWindowProcW(window, message, w, l);
}

static HTREEITEM add_branch(HTREEITEM parent, const wchar_t *text, int number) {
  TVINSERTSTRUCTW branch = {.hParent = parent, .hInsertAfter = TVI_LAST};
  branch.item = (TVITEMW){.mask = TVIF_TEXT | TVIF_PARAM, .pszText = (wchar_t *)text, .lParam = number};
  return (HTREEITEM)SendMessageW(item(TREE), TVM_INSERTITEMW, 0, (LPARAM)&branch);
}

static HWND labelled(const wchar_t *label, const wchar_t *kind, DWORD style, int id, int x, int y, int height) {
  add(form, L"Static", label, 0, -1, x, y, 180, 16);
  return add(form, kind, L"", WS_TABSTOP | WS_BORDER | style, id, x, y + 18, 180, height);
}

int WINAPI wWinMain(HINSTANCE instance, HINSTANCE previous, wchar_t *line, int show) {
  if (__argc < 2) return 2;
  log_path = __wargv[1];
  InitCommonControls();
  OleInitialize(NULL);
  LoadLibraryW(L"msftedit.dll");
  form = CreateWindowW(define_class(L"Gallery", procedure, GetSysColorBrush(COLOR_BTNFACE)), L"Gallery", WS_OVERLAPPEDWINDOW, 40,
                       40, 620, 500, NULL, NULL, NULL, NULL);
  add(form, WC_TABCONTROLW, L"", WS_TABSTOP, TABS, 10, 5, 380, 26);
  for (int at = 0; at < 2; at++) {
    TCITEMW tab = {.mask = TCIF_TEXT, .pszText = at ? L"&Advanced" : L"General"};
    SendMessageW(item(TABS), TCM_INSERTITEMW, at, (LPARAM)&tab);
  }
  const wchar_t broken[] = {L'a', 0xd83d, 0xde42, 0xd800, L'z', 0};
  add(form, L"Static", broken, 0, -1, 400, 8, 100, 16);

  labelled(L"Places", WC_TREEVIEWW, TVS_HASBUTTONS | TVS_LINESATROOT, TREE, 10, 40, 100);
  add_branch(add_branch(TVI_ROOT, L"Asia", 1), L"\xc11c\xc6b8", 2);
  add_branch(TVI_ROOT, L"Europe", 3);
  labelled(L"Fruit", L"ListBox", LBS_NOTIFY | WS_VSCROLL, FRUIT, 205, 40, 100);
  for (int at = 0; at < 60; at++) {
    wchar_t name[16];
    swprintf(name, ARRAYSIZE(name), L"Apple %d", at);
    ListBox_AddString(item(FRUIT), name);
  }
  labelled(L"Tasks", WC_LISTVIEWW, LVS_REPORT, TASKS, 400, 40, 100);
  ListView_SetExtendedListViewStyle(item(TASKS), LVS_EX_CHECKBOXES);
  add_column(item(TASKS), 0, L"Task");
  for (int at = 0; at < 2; at++) {
    LVITEMW task = {.mask = LVIF_TEXT, .iItem = at, .pszText = at ? L"Wrap" : L"Weigh"};
    SendMessageW(item(TASKS), LVM_INSERTITEMW, 0, (LPARAM)&task);
  }

  labelled(L"Volume", TRACKBAR_CLASSW, 0, VOLUME, 10, 170, 26);
  ComboBox_AddString(labelled(L"City", L"ComboBox", CBS_DROPDOWN, CITY, 205, 170, 100), L"Oslo");
  Button_SetCheck(add(form, L"Button", L"Small", WS_GROUP | BS_AUTORADIOBUTTON, SMALL, 400, 188, 80, 20), BST_CHECKED);
  add(form, L"Button", L"Large", BS_AUTORADIOBUTTON, LARGE, 490, 188, 80, 20);
  labelled(L"Letter", MSFTEDIT_CLASS, WS_GROUP | ES_MULTILINE | ES_WANTRETURN, LETTER, 10, 230, 120);
  add(form, define_class(L"Canvas", canvas_procedure, CreateSolidBrush(RGB(255, 255, 192))), L"", 0, -1, 205, 248, 375, 120);
  add(form, L"Button", L"Note the letter", WS_TABSTOP, COPY, 10, 385, 120, 26);
  add(form, L"Button", L"Hang", WS_TABSTOP, HANG, 140, 385, 70, 26);
  HWND styler = add(form, L"Button", L"Style", WS_TABSTOP, STYLE, 220, 385, 70, 26);
  add(form, L"Button", L"Notify", WS_TABSTOP, NOTIFY, 300, 385, 70, 26);
  add_tip(0, &(TOOLINFOW){.uFlags = TTF_IDISHWND | TTF_SUBCLASS, .uId = (UINT_PTR)styler, .lpszText = L"Writes a letter"});
  balloon_tool = (TOOLINFOW){.uFlags = TTF_TRACK, .lpszText = L"Export done"};
  balloon = add_tip(TTS_BALLOON, &balloon_tool);
  SendMessageW(add(form, PROGRESS_CLASSW, L"", 0, -1, 400, 390, 180, 16), PBM_SETPOS, 40, 0);

  int parts[] = {200, -1};
  SendMessageW(add(form, STATUSCLASSNAMEW, L"", 0, STATUS, 0, 0, 0, 0), SB_SETPARTS, 2, (LPARAM)parts);
  SendMessageW(item(STATUS), SB_SETTEXTW, 1, (LPARAM)L"Line 7");
  return run(form, NULL);
}
