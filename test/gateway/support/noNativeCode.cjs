// Loaded into a gateway process, to stand for a machine on which the SQLite driver cannot run.
process.dlopen = () => {
	throw new Error('No native code runs here.');
};
