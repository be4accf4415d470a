; Inno Setup 6.3 or later. bundle.py compiles it, and defines Version, Bundle and Icon.
; Silent install for all users:  scrubline-...exe /VERYSILENT /SUPPRESSMSGBOXES /NORESTART
; Uninstalling removes only what was installed, so libraries stay.

[Setup]
AppId={{6F0B5C1E-7A44-4D8B-9C35-2E1D8A90B7F3}
AppName=Scrubline
AppVersion={#Version}
DefaultDirName={autopf}\Scrubline
DisableProgramGroupPage=yes
PrivilegesRequired=admin
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.19041
InfoBeforeFile={#Bundle}\LICENCES.txt
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\scrubline-window.exe
WizardStyle=modern
Compression=lzma2/fast
; The bundle is too large for a single .exe, so .bin files go beside it.
DiskSpanning=yes

[InstallDelete]
; An earlier version's libraries must not be found among the new ones.
Type: filesandordirs; Name: "{app}\_internal"
Type: filesandordirs; Name: "{app}\licences"

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Scrubline"; Filename: "{app}\scrubline-window.exe"; Comment: "Review and search surgical video"

[Code]
const
  Avx2 = 40;

function IsProcessorFeaturePresent(Feature: DWORD): BOOL;
  external 'IsProcessorFeaturePresent@kernel32.dll stdcall';

function InitializeSetup: Boolean;
begin
  Result := IsProcessorFeaturePresent(Avx2);
  if not Result then
    SuppressibleMsgBox('This processor has no AVX2, which Scrubline needs.', mbCriticalError, MB_OK, IDOK);
end;
