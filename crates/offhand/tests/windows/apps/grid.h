/* A grid that draws itself and speaks only MSAA, shaped like a WinForms one: a header row, rows and cells.
 * It makes a new object for each question, as many real ones do. Its button opens a modal dialog inside the call. */
#include <oleacc.h>

enum { STOCK_ROWS = 60, STOCK_COLUMNS = 2, LINE = 18, CELL = 90, WHOLE = -1, BUTTON = STOCK_ROWS + 1 };

/* Row 0 is the header. */
typedef struct {
  IAccessible face;
  LONG references;
  int row, column;
} Part;

static HWND stock;
static int stock_chosen, stock_rows;
static wchar_t stock_cells[STOCK_ROWS + 1][STOCK_COLUMNS][32];
static IAccessible *new_part(int row, int column);

#define PART ((Part *)self)
#define METHOD static HRESULT STDMETHODCALLTYPE

METHOD query(IAccessible *self, REFIID wanted, void **out) {
  BOOL known = IsEqualIID(wanted, &IID_IUnknown) || IsEqualIID(wanted, &IID_IDispatch) || IsEqualIID(wanted, &IID_IAccessible);
  *out = known ? self : NULL;
  if (known) IAccessible_AddRef(self);
  return known ? S_OK : E_NOINTERFACE;
}

static ULONG STDMETHODCALLTYPE retain(IAccessible *self) { return InterlockedIncrement(&PART->references); }

static ULONG STDMETHODCALLTYPE release(IAccessible *self) {
  LONG left = InterlockedDecrement(&PART->references);
  if (!left) free(self);
  return left;
}

METHOD count(IAccessible *self, long *out) {
  *out = PART->row == WHOLE ? stock_rows + 2 : PART->column == WHOLE && PART->row != BUTTON ? STOCK_COLUMNS : 0;
  return S_OK;
}

METHOD child(IAccessible *self, VARIANT id, IDispatch **out) {
  long all;
  count(self, &all);
  *out = NULL;
  if (id.lVal < 1 || id.lVal > all) return E_INVALIDARG;
  *out = (IDispatch *)(PART->row == WHOLE ? new_part(id.lVal == all ? BUTTON : id.lVal - 1, WHOLE) : new_part(PART->row, id.lVal - 1));
  return S_OK;
}

METHOD name(IAccessible *self, VARIANT id, BSTR *out) {
  const wchar_t *own = PART->row == WHOLE ? L"Stock" : PART->row == BUTTON ? L"Recount" : L"A place in the grid";
  *out = SysAllocString(PART->row == 0 && PART->column != WHOLE ? stock_cells[0][PART->column] : own);
  return S_OK;
}

METHOD value(IAccessible *self, VARIANT id, BSTR *out) {
  wchar_t joined[80];
  *out = NULL;
  if (PART->row < 1 || PART->row == BUTTON) return S_FALSE;
  if (PART->column != WHOLE && PART->row > 40) record("far cell", ",\"row\":%d", PART->row);
  swprintf(joined, ARRAYSIZE(joined), L"%ls;%ls", stock_cells[PART->row][0], stock_cells[PART->row][1]);
  *out = SysAllocString(PART->column == WHOLE ? joined : stock_cells[PART->row][PART->column]);
  return S_OK;
}

METHOD set_value(IAccessible *self, VARIANT id, BSTR text) {
  if (PART->row < 1 || PART->column != 1) return E_ACCESSDENIED;
  lstrcpynW(stock_cells[PART->row][1], text, 32);
  record("stock", ",\"item\":%s,\"count\":%s", json(stock_cells[PART->row][0]), json(text));
  InvalidateRect(stock, NULL, TRUE);
  return S_OK;
}

METHOD role(IAccessible *self, VARIANT id, VARIANT *out) {
  out->vt = VT_I4;
  out->lVal = PART->row == WHOLE      ? ROLE_SYSTEM_TABLE
              : PART->row == BUTTON   ? ROLE_SYSTEM_PUSHBUTTON
              : PART->column == WHOLE ? ROLE_SYSTEM_ROW
              : PART->row == 0        ? ROLE_SYSTEM_COLUMNHEADER
                                      : ROLE_SYSTEM_CELL;
  return S_OK;
}

METHOD state(IAccessible *self, VARIANT id, VARIANT *out) {
  out->vt = VT_I4;
  out->lVal = (PART->row && PART->row == stock_chosen ? STATE_SYSTEM_SELECTED : 0) | (PART->column ? 0 : STATE_SYSTEM_READONLY);
  return S_OK;
}

METHOD choose(IAccessible *self, long flags, VARIANT id) {
  if (!(flags & SELFLAG_TAKESELECTION) || PART->row < 1 || PART->row == BUTTON) return DISP_E_MEMBERNOTFOUND;
  stock_chosen = PART->row;
  record("choose", ",\"item\":%s", json(stock_cells[stock_chosen][0]));
  NotifyWinEvent(EVENT_OBJECT_SELECTION, stock, OBJID_CLIENT, CHILDID_SELF);
  return S_OK;
}

METHOD place(IAccessible *self, long *x, long *y, long *width, long *height, VARIANT id) {
  RECT all;
  GetWindowRect(stock, &all);
  if (PART->row == BUTTON) SetRect(&all, all.right - 60, all.top, all.right, all.top + LINE);
  BOOL whole = PART->row == WHOLE || PART->row == BUTTON;
  *x = all.left + max(PART->column, 0) * CELL;
  *y = all.top + (whole ? 0 : PART->row * LINE);
  *width = whole ? all.right - all.left : PART->column == WHOLE ? STOCK_COLUMNS * CELL : CELL;
  *height = whole ? all.bottom - all.top : LINE;
  return S_OK;
}

METHOD action(IAccessible *self, VARIANT id, BSTR *out) {
  *out = SysAllocString(PART->row == BUTTON ? L"Press" : L"Double click");
  return S_OK;
}

METHOD act(IAccessible *self, VARIANT id) {
  if (PART->row == BUTTON) MessageBoxW(GetParent(stock), L"All is there.", L"Counted", MB_OK);
  record(PART->row == BUTTON ? "recount" : "open", "");
  return S_OK;
}

METHOD no_text(IAccessible *self, VARIANT id, BSTR *out) {
  *out = NULL;
  return S_FALSE;
}

METHOD lacking(void) { return E_NOTIMPL; }

static IAccessible *new_part(int row, int column) {
  static union {
    IAccessibleVtbl methods;
    HRESULT(STDMETHODCALLTYPE *slots[sizeof(IAccessibleVtbl) / sizeof(void *)])(void);
  } table = {{.QueryInterface = query, .AddRef = retain, .Release = release, .get_accChildCount = count,
              .get_accChild = child, .get_accName = name, .get_accValue = value, .put_accValue = set_value,
              .get_accRole = role, .get_accState = state, .accSelect = choose, .accLocation = place,
              .get_accDefaultAction = action, .accDoDefaultAction = act, .get_accDescription = no_text,
              .get_accKeyboardShortcut = no_text}};
  for (size_t slot = 0; slot < ARRAYSIZE(table.slots); slot++) {
    if (!table.slots[slot]) table.slots[slot] = lacking;
  }
  Part *part = malloc(sizeof *part);
  *part = (Part){{&table.methods}, 1, row, column};
  return &part->face;
}

static LRESULT CALLBACK stock_procedure(HWND window, UINT message, WPARAM w, LPARAM l) {
  if (message == WM_CREATE) {
    wcscpy(stock_cells[0][0], L"Item");
    wcscpy(stock_cells[0][1], L"Count");
    for (int row = 1; row <= stock_rows; row++) {
      swprintf(stock_cells[row][0], 32, row == 50 ? L"Nut; %d" : L"Bolt %d", row);
      swprintf(stock_cells[row][1], 32, L"%d", row * 3);
    }
  } else if (message == WM_PAINT) {
    PAINTSTRUCT paint;
    BeginPaint(window, &paint);
    for (int at = 0; at < 10 * STOCK_COLUMNS; at++) {
      const wchar_t *text = stock_cells[at / STOCK_COLUMNS][at % STOCK_COLUMNS];
      TextOutW(paint.hdc, at % STOCK_COLUMNS * CELL, at / STOCK_COLUMNS * LINE, text, lstrlenW(text));
    }
    TextOutW(paint.hdc, 240, 0, L"Recount", 7);
    EndPaint(window, &paint);
  } else if (message == WM_GETOBJECT && (LONG)l == OBJID_CLIENT) {
    IAccessible *root = new_part(WHOLE, WHOLE);
    LRESULT reference = LresultFromObject(&IID_IAccessible, w, (IUnknown *)root);
    IAccessible_Release(root);
    return reference;
  }
  return DefWindowProcW(window, message, w, l);
}
