/* Real input, as from a person's own mouse and keyboard. Each step waits until the window in front has taken it.
 * usage: hand [click X Y | type TEXT | press KEY | ctrl KEY | approve prompt | await overlay]...
 * KEY is the number of a virtual key. */
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

static void await_app(void) {
  /* A window answers a message before it reads its input, so it is asked more than once. */
  for (int round = 0; round < 3; round++) {
    Sleep(10);
    SendMessageTimeoutW(GetForegroundWindow(), WM_NULL, 0, 0, SMTO_NORMAL, 60000, NULL);
  }
}

static void move_key(BYTE key, DWORD how) {
  DWORD is_extended = key >= VK_PRIOR && key <= VK_DELETE ? KEYEVENTF_EXTENDEDKEY : 0;
  keybd_event(key, (BYTE)MapVirtualKeyW(key, MAPVK_VK_TO_VSC), how | is_extended, 0);
}

static void press(BYTE key, BYTE modifier) {
  if (modifier) move_key(modifier, 0);
  move_key(key, 0);
  move_key(key, KEYEVENTF_KEYUP);
  if (modifier) move_key(modifier, KEYEVENTF_KEYUP);
  await_app();
}

static void click(int x, int y) {
  SetCursorPos(x, y);
  await_app();
  mouse_event(MOUSEEVENTF_LEFTDOWN, 0, 0, 0, 0);
  await_app();
  mouse_event(MOUSEEVENTF_LEFTUP, 0, 0, 0, 0);
  await_app();
}

/* Clicks the last button of offhand's prompt, if that shows. The prompt takes no click that a Windows program has made, so
 * this works only under Wine, whose mouse is that of the X display. */
static void approve(void) {
  RECT area;
  HWND prompt = FindWindowW(NULL, L"offhand prompt");
  if (!IsWindowVisible(prompt) || !GetWindowRect(prompt, &area)) return;
  wchar_t line[80];
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION process;
  wsprintfW(line, L"xdotool mousemove %d %d click 1", (int)area.right - 60, (int)area.bottom - 35);
  CreateProcessW(L"\\\\?\\unix\\usr\\bin\\xdotool", line, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &process);
  /* Wine gives no handle by which to wait for a Unix program. */
  for (int round = 0; round < 100 && IsWindow(prompt); round++) Sleep(20);
}

static BOOL await_overlay(void) {
  for (int round = 0; round < 3000; round++) {
    if (IsWindowVisible(FindWindowW(NULL, L"offhand overlay"))) return TRUE;
    Sleep(20);
  }
  return FALSE;
}

int WINAPI wWinMain(HINSTANCE instance, HINSTANCE previous, wchar_t *line, int show) {
  for (int at = 1; at + 1 < __argc; at += 2) {
    const wchar_t *step = __wargv[at], *argument = __wargv[at + 1];
    if (!wcscmp(step, L"click") && at + 2 < __argc) {
      click(_wtoi(argument), _wtoi(__wargv[at + 2]));
      at++;
    } else if (!wcscmp(step, L"type")) {
      for (; *argument; argument++) {
        SHORT key = VkKeyScanW(*argument);
        press(LOBYTE(key), HIBYTE(key) & 1 ? VK_SHIFT : 0);
      }
    } else if (!wcscmp(step, L"press") || !wcscmp(step, L"ctrl")) {
      press((BYTE)_wtoi(argument), *step == L'c' ? VK_CONTROL : 0);
    } else if (!wcscmp(step, L"approve")) {
      approve();
    } else if (!wcscmp(step, L"await")) {
      if (!await_overlay()) return 1;
    } else {
      return 2;
    }
  }
  return 0;
}
